import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.config.camera import FolderConfig
from edge.config.device import load_device_config, load_hub_config
from edge.config.mqtt import MqttConfig
from edge.errors import ConfigError

EXAMPLE = """\
device: greenhouse-1
model: beans
camera: {type: folder, path: photos}
interval: 300          # seconds between pictures; fractions allowed
state_dir: state
mqtt: {host: 127.0.0.1, port: 1883}
"""


def write_config(folder, text, encoding="utf-8"):
    (folder / "device.yaml").write_text(text, encoding=encoding)
    return folder / "device.yaml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_relative_paths_are_beside_the_file(tmp_path, encoding):
    config = load_device_config(write_config(tmp_path, EXAMPLE, encoding))
    assert (config.device, config.model, config.interval) == ("greenhouse-1", "beans", 300)
    assert (config.camera, config.state_dir) == (FolderConfig(path=tmp_path / "photos"), tmp_path / "state")
    assert config.mqtt == MqttConfig(host="127.0.0.1", port=1883, protocol="5")


def test_model_file_and_default_state_are_beside_the_file(tmp_path):
    (tmp_path / "own.tflite").touch()
    config = load_device_config(write_config(tmp_path, "device: a\nmodel: own.tflite\ncamera: {type: simulated}"))
    assert (config.model, config.state_dir) == (str(tmp_path / "own.tflite"), tmp_path / "state")


@pytest.mark.parametrize("name", ["007", "no", "1.10", "serre-é"])
def test_device_name_is_kept_as_written(tmp_path, name):
    config = load_device_config(write_config(tmp_path, f"device: {name}\ncamera: {{type: simulated}}"))
    assert (config.device, config.model) == (name, "simulated")


def test_hub_reads_a_device_file_or_its_own(tmp_path):
    assert load_hub_config(write_config(tmp_path, EXAMPLE)).hub.port == 8080
    config = load_hub_config(write_config(tmp_path, "mqtt: {host: '::1', protocol: 3.1.1}\nhub: {port: 9000}"))
    assert (config.mqtt.host, config.mqtt.protocol, config.hub.port) == ("::1", "3.1.1", 9000)
    with pytest.raises(ConfigError, match="did you mean 'mqtt'"):
        load_hub_config(write_config(tmp_path, "mqt: {port: 1}"))


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("interval", "intervall", "line 4: unknown key 'intervall'; did you mean 'interval'?"),
        ("port", "prot", "unknown key 'mqtt.prot'; did you mean"),
        ("300", "5 min", "interval is '5 min'; it must be a number of seconds"),
        ("300", "-1", "interval is '-1'"),
        ("300", "nan", "interval is 'nan'"),
        ("300", "", "interval is empty"),
        ("1883", "70000", "mqtt.port is '70000'; it must be a whole number from 1 to 65535"),
        ("127.0.0.1", "mqtt://pi", "with no mqtt:// and no port"),
        ("127.0.0.1", "'pi:1883'", "with no mqtt:// and no port"),
        ("port: 1883", "protocol: 4", "it must be 5 or 3.1.1"),
        ("greenhouse-1", "bed/1", "device is 'bed/1'; it must be a name like"),
        ("greenhouse-1", "bed+", "device is 'bed+'"),
        ("greenhouse-1", "[a]", "device is a list"),
        ("device: greenhouse-1", "", "device is missing; add a name like"),
        ("state_dir: state", "device: b", "line 5: 'device' is given twice"),
        ("state_dir: state", "daylight: 6am-6pm", "it must be two times of day, like 06:30-18:00"),
        ("port: 1883", "password: secret", "unknown key 'mqtt.password'; did you mean 'password_file'?"),
        ("port: 1883", "password_file: a", "needs mqtt.username"),
        ("folder", "foldr", "camera.type cannot be 'foldr'; did you mean 'folder'?"),
        ("type: folder, ", "", "camera.type is missing; use one of folder, simulated"),
        (", path: photos", "", "camera.path is missing"),
        ("{type: folder, path: photos}", "folder", "it must be a section like {type: folder"),
        ("photos}", "photos", "line 3: not valid YAML"),
        (EXAMPLE, "# nothing", "holds no settings"),
        (EXAMPLE, "device:a", "with a space after the colon"),
    ],
)
def test_mistake_is_one_line_with_the_key_and_the_fix(tmp_path, right, wrong, message):
    with pytest.raises(ConfigError) as caught:
        load_device_config(write_config(tmp_path, EXAMPLE.replace(right, wrong)))
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@settings(max_examples=150)
@given(st.integers(0, len(EXAMPLE)), st.integers(0, 8), st.text(":{}[]&*!|>'\"#-?%~ \t\n\0aé1.", max_size=4))
def test_any_edit_gives_a_config_or_one_line(tmp_path_factory, at, removed, typed):
    path = write_config(tmp_path_factory.getbasetemp(), EXAMPLE[:at] + typed + EXAMPLE[at + removed :])
    try:
        assert not set(load_device_config(path).device) & set("/+# \n")
    except ConfigError as error:
        assert len(str(error).splitlines()) == 1


def test_values_are_read_as_people_type_them(tmp_path):
    (path := tmp_path / "device.yaml").write_text(
        "device: no\nname:\N{NO-BREAK SPACE}Bed \U0001f469\u200d\U0001f33e\ncamera: {type: Simulated}\ndelegate: CPU\n"
        "collect: Yes\nhome_assistant: off\nupdate_key: null\nmqtt: {username: ~, tls: on}\n"
    )
    config = load_device_config(path)
    assert (config.device, config.name, config.delegate) == ("no", "Bed \U0001f469\u200d\U0001f33e", "cpu")
    assert (config.collect, config.home_assistant, config.mqtt.tls) == (True, False, True)
    assert config.update_key is config.mqtt.username is None


def test_reading_a_config_imports_no_vision_library(tmp_path):
    path = write_config(tmp_path, EXAMPLE + "scan: {leaf_size: 0.3}\n")
    program = (
        "import pathlib, sys; from edge.config.device import load_device_config; "
        "load_device_config(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    )
    imported = set(subprocess.check_output([sys.executable, "-c", program, path], text=True).split())
    assert "edge.config.scan" in imported
    assert not imported & {"cv2", "numpy", "ai_edge_litert", "tflite_runtime"}
