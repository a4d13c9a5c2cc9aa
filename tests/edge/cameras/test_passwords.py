import base64
import re
import socketserver
import threading
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.cameras.live import build_camera_address
from edge.config.camera import RtspConfig
from edge.config.device import load_device_config
from edge.errors import ConfigError
from tests.edge.cameras.polling import wait_for_error, wait_for_frame


@pytest.fixture
def refusing_camera():
    """An RTSP server on loopback that accepts no login, and lists those that it is offered."""

    class Refuse(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                if found := re.match(rb"Authorization: Basic (\S+)", line):
                    server.logins.append(base64.b64decode(found[1]).decode())
                elif line.startswith(b"CSeq"):
                    sequence = line
                elif line == b"\r\n":
                    challenge = b'WWW-Authenticate: Basic realm="camera"\r\n\r\n'
                    self.wfile.write(b"RTSP/1.0 401 Unauthorized\r\n" + sequence + challenge)

    with socketserver.TCPServer(("127.0.0.1", 0), Refuse) as server:
        server.logins = []
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def test_password_from_a_file_reaches_the_camera_and_nothing_else(open_live, refusing_camera, tmp_path, capfd, caplog):
    (tmp_path / "password").write_text("hunter2#/@:%\n")
    place = f"127.0.0.1:{refusing_camera.server_address[1]}"
    config = RtspConfig(url=f"rtsp://admin@{place}/pwd=hunter2", password_file=tmp_path / "password")
    error = wait_for_error(open_live(config, first_retry=60))
    assert error.startswith(f"rtsp://{place} refused the user name or password")
    assert set(refusing_camera.logins) == {"admin:hunter2#/@:%"}
    assert "hunter2" not in "".join([error, repr(config), caplog.text, *capfd.readouterr()])


def test_password_in_the_url_is_in_no_source_argument_or_variable(hardware, open_live):
    hardware.set(opencv=True)
    frame = wait_for_frame(open_live(RtspConfig(url="rtsp://admin:hunter2@127.0.0.1:9/fake")))
    assert frame.source == "rtsp://127.0.0.1:9"
    for name in ("cmdline", "environ"):
        assert b"hunter2" not in Path(f"/proc/{hardware.running()[0]}/{name}").read_bytes()


@given(st.text("a1:/@#?=&é", min_size=1), st.booleans())
def test_any_password_survives_whether_or_not_it_is_escaped(password, escaped):
    url, name = build_camera_address(
        f"rtsp://me:{quote(password, safe='') if escaped else password}@cam:554/a?b=c", None
    )
    parts = urlsplit(url)
    assert (unquote(parts.password), parts.hostname, name) == (password, "cam", "rtsp://cam:554")


@pytest.mark.parametrize(
    ("url", "password", "words"),
    [
        ("rtsp://cam/a", "hunter2", "no user name"),
        ("rtsp://cam:554/pwd=x@hunter2", None, "write @ as %40"),
        ("http://cam:81/still@2x.jpg", None, "write @ as %40"),
    ],
)
def test_url_that_cannot_work_is_refused(url, password, words):
    with pytest.raises(ConfigError, match=words):
        build_camera_address(url, password)


@pytest.mark.parametrize(
    "camera",
    [
        "rtsp://me:hunter2@cam/a",
        "{type: rtsp, url: http://me:hunter2@cam/a}",
        "{type: rtsp, url: cam/user=me&password=hunter2}",
        "{type: rtsp, url:rtsp://me:hunter2@cam/a}",
        "{type: rtsp, url: rtsp://me:a,hunter2@cam/a}",
        "{type: http, url: rtsp://me:hunter2@cam/a}",
        "{type: rtsp://me:hunter2@cam/a}",
    ],
)
def test_mistake_in_the_config_does_not_repeat_the_password(tmp_path, camera):
    (tmp_path / "device.yaml").write_text(f"device: a\ncamera: {camera}")
    with pytest.raises(ConfigError, match="line 2") as caught:
        load_device_config(tmp_path / "device.yaml")
    assert "hunter2" not in str(caught.value)
