import pytest

from edge.config.device import load_device_config, load_hub_config
from edge.daemon.startup import check_device_config, check_hub_config
from edge.errors import ConfigError


def write_config(folder, line):
    path = folder / "device.yaml"
    path.write_text(f"device: a\ncamera: {{type: simulated}}\n{line}")
    return path


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model: beens", "device.yaml: model 'beens' is not bundled and there is no file {}/beens; did you mean"),
        ("language: klingon", "device.yaml: language: there is no language 'klingon'"),
        ("language: pt.yaml", "device.yaml: language: {}/pt.yaml: No such file"),
        ("advice: mine.yaml", "mine.yaml: No such file"),
    ],
)
def test_missing_model_language_or_advice_is_named(tmp_path, line, message):
    path = write_config(tmp_path, line)
    with pytest.raises(ConfigError) as raised:
        check_device_config(load_device_config(path), path)
    assert str(raised.value).startswith(f"{tmp_path}/{message.format(tmp_path)}")


@pytest.mark.parametrize("file", ["own.tflite", "state/updates/copy"])
def test_model_is_missing_until_its_file_or_the_devices_copy_exists(tmp_path, file):
    path = write_config(tmp_path, "model: own.tflite")
    with pytest.raises(ConfigError, match="is not bundled"):
        check_device_config(load_device_config(path))
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).touch()
    check_device_config(load_device_config(path))


def test_hub_needs_its_language_but_no_model(tmp_path):
    check_hub_config(load_hub_config(write_config(tmp_path, "model: gone.tflite")))
    with pytest.raises(ConfigError, match="no language 'klingon'"):
        check_hub_config(load_hub_config(write_config(tmp_path, "language: klingon")))
