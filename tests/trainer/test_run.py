import json

import pytest

from edge.errors import ModelError
from tests.cli import leafedge
from trainer.run import Run


def test_a_run_of_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}))
    assert "upgrade" in leafedge("convert", tmp_path, "--out", tmp_path / "m.tflite", status=1).stderr


@pytest.mark.parametrize("content", ["{", '{"format": 1}'])
def test_a_damaged_run_names_its_file(content, tmp_path):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(ModelError, match=r"run\.json: damaged"):
        Run(tmp_path).read_settings()
