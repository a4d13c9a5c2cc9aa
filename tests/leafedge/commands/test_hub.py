import signal

import pytest

from tests.cli import leafedge


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("{host: example.org}", "hub.host is 'example.org'; it must be 127.0.0.1"),
        ("{host: 300.1.1.1}", "hub.host is '300.1.1.1'"),
        ("{ntfy: {server: ntfy.example, topic: a}}", "hub.ntfy.server is"),
        ("{ntfy: {server: 'http://127.0.0.1:9'}}", "hub.ntfy.topic is missing"),
        ("{port: 0, ntfy: {server: 'http://127.0.0.1:9', topic: a, token_file: none}}", "holds the ntfy-token"),
    ],
)
def test_mistake_in_the_hubs_section_exits_78(tmp_path, monkeypatch, section, message):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (tmp_path / "hub.yaml").write_text(f"hub: {section}\n")
    assert message in leafedge("hub", "--config", tmp_path / "hub.yaml", status=78).output


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("language: klingon", "hub.yaml: language: there is no language 'klingon'"),
        ("language: broken.yaml", "hub.yaml: language: "),
        ("advice: broken.yaml", "broken.yaml"),
        ("advice: missing.yaml", "missing.yaml"),
    ],
)
def test_bad_language_or_advice_exits_78_before_any_file_is_made(tmp_path, setting, message):
    (tmp_path / "broken.yaml").write_text("[")
    (tmp_path / "hub.yaml").write_text(f"hub: {{port: 0}}\n{setting}\n")
    assert message in leafedge("hub", "--config", tmp_path / "hub.yaml", status=78).output
    assert not (tmp_path / "state").exists()
