import json
import signal
import socket
from urllib.request import ProxyHandler, build_opener

from tests.broker import wait_until
from tests.device import Command, comment_of, leaf_jpeg


def fetch(address):
    with build_opener(ProxyHandler({})).open(address) as response:
        return response.read()


def test_simulated_demo_serves_its_page_beside_a_taken_port_and_stops_on_ctrl_c(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        Command("demo", "--port", taken.getsockname()[1], "--interval", 1000) as demo,
    ):
        address = demo.word_after("The page is at")
        (device,) = wait_until(
            lambda: [one for one in json.loads(fetch(address + "overview"))["devices"] if one["picture"]]
        )
        assert device["simulated"] and device["diagnosis"]["labels"] == ["bean_rust"]
        assert comment_of(fetch(address + device["picture"])) == device["diagnosis"]["id"]
        assert demo.wait(signal.SIGINT) == 0
    *_, diagnosis, last = lines = demo.output.splitlines()
    assert diagnosis.startswith("simulated  diseased: bean_rust")
    assert (last, len(lines)) == ("Stopped. Pictures diagnosed: 1.", 5)
    assert list(tmp_path.iterdir()) == []


def test_count_ends_the_demo():
    with Command("demo", "--port", 0, "--interval", 0, "--count", 3) as demo:
        assert demo.wait() == 0
    assert demo.output.count("simulated  ") == 3
    assert len(demo.output.splitlines()) == 7


def test_count_beyond_the_folder_ends_when_the_photos_do(tmp_path):
    (tmp_path / "a.jpg").write_bytes(leaf_jpeg())
    (tmp_path / "b.jpg").write_bytes(b"not a photo")
    with Command("demo", tmp_path, "--port", 0, "--interval", 0, "--count", 9) as demo:
        assert demo.wait() == 0
    assert "a.jpg  " in demo.output and "skipped b.jpg: not a photo" in demo.output
    assert demo.output.endswith("Pictures diagnosed: 1.\n") and "simulated" not in demo.output


def test_folder_without_photos_is_refused(tmp_path):
    with Command("demo", tmp_path, "--port", 0) as demo:
        assert demo.wait() == 1
    assert "holds no photos" in demo.output
