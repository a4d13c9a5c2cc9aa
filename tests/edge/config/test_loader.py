"""Unquoted text with a `#` in it, which YAML cuts short."""

from pathlib import Path

import pytest
import yaml

from edge.advice import read_advice
from edge.config.device import DeviceConfig
from edge.config.loader import SettingsFile
from edge.errors import ConfigError


@pytest.fixture(autouse=True, params=["CBaseLoader", "BaseLoader"])
def either_parser(request, monkeypatch):
    monkeypatch.setattr("edge.config.loader._TextLoader", getattr(yaml, request.param, yaml.BaseLoader))


def read_setting(line, strict=False):
    content = f"device: a #1\r\ncamera: {{type: simulated}}\r\n{line}\r\n".encode()
    config = SettingsFile(Path("/farm/device.yaml"), content, strict=strict).read(DeviceConfig)
    return str(getattr(config, line.partition(":")[0]))


def read_step(text, strict=False):
    advice = read_advice(Path("mine.yaml"), f"bean:\n  rust:\n    now:\n      - {text}\n".encode(), strict=strict)
    return advice.crops["bean"]["rust"].now[0]


@pytest.mark.parametrize(
    ("read", "written", "expected"),
    [
        (read_setting, "name: Bed #3", "Bed #3"),
        (read_setting, "name: Serre é \N{SEEDLING} # 3", "Serre é \N{SEEDLING} # 3"),
        (read_setting, "name: Bed # north", "Bed"),
        (read_setting, "name: &co farm", "farm"),
        (read_setting, "advice: bed #3.yaml", "/farm/bed #3.yaml"),
        (read_setting, "model: beans #old", "beans"),
        (read_step, "Spray product #4 only if told", "Spray product #4 only if told"),
        (read_step, "Spray\n        product #B only", "Spray product #B only"),
        (read_step, "Spray product\n        #4 only if told", "Spray product"),
    ],
)
def test_text_is_never_cut_without_a_word(caplog, read, written, expected):
    assert read(written) == expected
    assert "not in quotes" in caplog.text
    with pytest.raises(ConfigError, match=r"line \d: this text is not in quotes"):
        read(written, strict=True)


@pytest.mark.parametrize(
    ("read", "written", "expected"),
    [
        (read_setting, "name: 'Bed #3' # north", "Bed #3"),
        (read_setting, "name: Bed#3  # north", "Bed#3"),
        (read_setting, "name: null #3", "None"),
        (read_setting, "model: beans # 3 labels", "beans"),
        (read_setting, "interval: 60 #1 minute", "60.0"),
        (read_step, "|\n        Spray #4", "Spray #4"),
        (read_step, "Weed\n      #- Spray", "Weed"),
    ],
)
def test_evident_comments_and_quoted_text_pass_in_silence(read, written, expected):
    assert read(written, strict=True) == expected
