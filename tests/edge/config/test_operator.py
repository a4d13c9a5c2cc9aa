import subprocess
import sys
from pathlib import Path

from edge.config.operator import load_operator_config


def test_the_key_option_takes_precedence_over_the_config(tmp_path):
    path = tmp_path / "operator.yaml"
    path.write_text("mqtt: {port: 1884}\nsigning_key: farm.key\n")
    mqtt, key = load_operator_config(path, None)
    assert (mqtt.port, key) == (1884, tmp_path / "farm.key")
    assert load_operator_config(path, Path("other.key")) == (mqtt, Path("other.key"))


def test_it_loads_no_opencv_or_litert():
    program = "import sys, edge.config.operator; print(*sys.modules)"
    checkout = Path(__file__).parents[3]
    modules = subprocess.run([sys.executable, "-c", program], cwd=checkout, capture_output=True, text=True, check=True)
    assert not {"cv2", "ai_edge_litert", "tflite_runtime"} & set(modules.stdout.split())
