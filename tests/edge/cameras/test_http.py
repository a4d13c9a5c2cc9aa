"""The HTTP camera, against real servers on loopback."""

import base64
import hashlib
import re
import ssl
import threading
from contextlib import ExitStack, suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import parse_http_list, parse_keqv_list

import numpy as np
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from edge.cameras.drivers import http
from edge.cameras.drivers.base import CameraError
from edge.cameras.live import build_camera_address
from edge.config.camera import HttpConfig
from edge.vision.photo import encode_jpeg
from tests.edge.cameras.polling import wait_for_frame
from tests.edge.vision.photo_files import make_png_header

RED, GREEN = (encode_jpeg(np.full((48, 64, 3), colour, np.uint8)) for colour in ((255, 0, 0), (0, 255, 0)))
PASSWORD = "hunter2#/@:%é"


@pytest.fixture
def serve():
    """Starts a server and returns its `host:port`. `answer` maps a request to a status, headers and a body."""
    with ExitStack() as servers:

        def start(answer, tls=None):
            class Handler(BaseHTTPRequestHandler):
                def do_GET(self):
                    status, headers, body = answer(self)
                    self.send_response_only(status)
                    for name, value in headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    with suppress(ConnectionError):
                        self.wfile.write(body)

            server = servers.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.005,)).start()
            servers.callback(server.shutdown)
            return f"127.0.0.1:{server.server_port}"

        yield start


def read_colour(address, password=None, certificate=None):
    url, name = build_camera_address(address, password)
    pixels = http.HttpDriver({"url": url, "name": name, "certificate": certificate}).read(0).pixels
    return "red" if pixels[0, 0, 0] > 200 else "green"


def test_snapshot_comes_through_a_basic_login_whose_password_shows_nowhere(serve, open_live, tmp_path, capfd, caplog):
    login = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()

    def answer(request):
        if (request.path, request.headers["Authorization"]) == ("/caf%C3%A9.jpg?key=hunter2", login):
            return 200, {}, RED
        return 401, {"WWW-Authenticate": "Basic"}, b""

    place = serve(answer)
    (tmp_path / "password").write_text(PASSWORD + "\n", encoding="utf-8")
    url = f"http://admin@{place}/café.jpg?key=hunter2"
    config = HttpConfig(url=url, password_file=tmp_path / "password", rotation=90)
    frame = wait_for_frame(open_live(config))
    assert (frame.source, frame.pixels.shape) == (f"http://{place}", (64, 48, 3))
    assert frame.pixels[0, 0].tolist() == pytest.approx([255, 0, 0], abs=3)
    assert "hunter2" not in "".join([repr(config), caplog.text, *capfd.readouterr()])


@pytest.mark.parametrize(("algorithm", "hash_name"), [("MD5", "md5"), ("SHA-256", "sha256")])
def test_digest_login_works_and_a_wrong_password_is_tried_once(serve, algorithm, hash_name):
    logins = []

    def digest(*parts):
        return hashlib.new(hash_name, ":".join(parts).encode()).hexdigest()

    def answer(request):
        if header := request.headers["Authorization"]:
            logins.append(header)
            given = parse_keqv_list(parse_http_list(header.removeprefix("Digest ")))
            secret, target = digest("admin", "camera", PASSWORD), digest("GET", request.path)
            if given["response"] == digest(secret, "n1", given["nc"], given["cnonce"], "auth", target):
                return 200, {}, RED
        challenge = f'Digest realm="camera", nonce="n1", qop="auth-int, auth", algorithm={algorithm}'
        return 401, {"WWW-Authenticate": challenge}, b""

    url = f"http://admin@{serve(answer)}/picture?channel=1"
    assert read_colour(url, PASSWORD) == "red"
    with pytest.raises(CameraError, match="refused the user name or password"):
        read_colour(url, "wrong")
    assert len(logins) == 2


@pytest.mark.parametrize("declared", ["frame", '"--frame"'])
@pytest.mark.parametrize("has_length", [True, False])
@pytest.mark.parametrize("chunked", [True, False])
def test_stream_gives_a_later_frame_than_its_first_and_never_half_of_one(
    serve, monkeypatch, declared, has_length, chunked
):
    def make_part(jpeg):
        length = b"content-length: %d\r\n" % len(jpeg) if has_length else b""
        return b"\r\n--frame\r\nContent-Type: image/jpeg\r\n%b\r\n%b" % (length, jpeg)

    headers = {"Content-Type": f"multipart/x-mixed-replace; boundary={declared}"}
    body = make_part(RED) + make_part(GREEN) + make_part(RED)[:-100]
    if chunked:
        headers["Transfer-Encoding"] = "chunked"
        body = b"%x\r\n%b\r\n" % (len(body), body)
    url = f"http://{serve(lambda _: (200, headers, body))}/stream"
    for warm_up_seconds in (0, 600):
        monkeypatch.setattr(http, "STREAM_WARM_UP_SECONDS", warm_up_seconds)
        assert read_colour(url) == "green"


def test_redirect_on_the_same_host_is_followed(serve):
    place = serve(lambda request: (200, {}, RED) if request.path == "/b" else (302, {"Location": "/b"}, b""))
    assert read_colour(f"http://{place}/a") == "red"


@pytest.mark.parametrize(
    ("response", "words"),
    [
        ((404, {}, b""), "has no picture at this path"),
        ((503, {}, b""), "answered with HTTP status 503"),
        ((401, {"WWW-Authenticate": "Negotiate"}, b""), "wants an unknown kind of login"),
        ((200, {}, b"\n<html>"), "gives a web page"),
        ((200, {}, RED[:-100]), "cannot be used: damaged or cut short"),
        ((200, {}, make_png_header(14_800, 14_800)), "cannot be used: its 219 megapixels need"),
        ((200, {}, bytes(20_000)), "for one picture; check camera.url"),
        ((200, {"Content-Type": "multipart/x-mixed-replace"}, b""), "ended its stream before the first frame"),
        ((302, {"Location": "/again"}, b""), "redirects without end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_fault_names_its_cause_and_no_password(serve, monkeypatch, response, words):
    monkeypatch.setattr(http, "MAX_PICTURE_BYTES", 10_000)
    place = serve(lambda _: response)
    with pytest.raises(CameraError, match=f"^http://{re.escape(place)} .*{words}") as caught:
        read_colour(f"http://me:hunter2@{place}/a?pwd=hunter2")
    assert "hunter2" not in str(caught.value)


def test_redirect_to_another_host_name_is_refused(serve):
    def answer(request):
        return 302, {"Location": f"http://localhost:{request.server.server_port}/"}, b""

    with pytest.raises(CameraError, match="redirects to another host"):
        read_colour(f"http://{serve(answer)}/")


def test_self_signed_camera_is_trusted_only_when_its_certificate_is_named(serve, tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=camera")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2000, 1, 1), datetime(2200, 1, 1))
    pem = serialization.Encoding.PEM
    (tmp_path / "camera.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (tmp_path / "key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "camera.pem", tmp_path / "key")
    url = f"https://{serve(lambda _: (200, {}, RED), tls)}/"
    with pytest.raises(CameraError, match="certificate that is not trusted"):
        read_colour(url)
    assert read_colour(url, certificate=str(tmp_path / "camera.pem")) == "red"
