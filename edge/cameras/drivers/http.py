"""The driver for cameras that give a snapshot or an MJPEG stream over HTTP."""

import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPException, HTTPResponse, IncompleteRead
from urllib.error import HTTPError

from edge.cameras.drivers.base import CameraDriver, CameraError, DriverSettings, RawFrame
from edge.cameras.drivers.http_client import CameraHttpClient
from edge.errors import PhotoError
from edge.vision.photo import MAX_SIDE_PIXELS, read_photo
from edge.vision.photo_memory import MAX_CAMERA_DECODE_BYTES

MAX_PICTURE_BYTES = 32_000_000
STREAM_WARM_UP_SECONDS = 0.5
"""A stream's frames are thrown away for this long, because many cameras begin with those that they have buffered."""
_MAX_LINE_BYTES = 1 << 16
_REASON_BY_STATUS = {
    401: "refused the user name or password; check camera.url and camera.password_file",
    403: "does not let this user watch; give the user that right in the camera's settings",
    404: "has no picture at this path; look the path up in the camera's manual",
}


class HttpDriver(CameraDriver):
    """Connects anew for each picture, since a small camera serves only one viewer at a time."""

    def __init__(self, settings: DriverSettings) -> None:
        self._name = settings["name"]
        self._client = CameraHttpClient(settings["url"], settings["certificate"])

    def read(self, index: int) -> RawFrame:
        try:
            with closing(self._client.open()) as response:
                picture = _read_picture(response)
            return RawFrame(read_photo(picture, at_least=MAX_SIDE_PIXELS, max_bytes=MAX_CAMERA_DECODE_BYTES))
        except CameraError as error:
            reason = str(error)
        except PhotoError as error:
            reason = f"sent a picture that cannot be used: {str(error).removeprefix('the photo: ')}"
        except (OSError, HTTPException) as error:
            reason = _explain_failure(error)
        raise CameraError(f"{self._name} {reason}")

    def close(self) -> None:
        pass


def _read_picture(response: HTTPResponse) -> bytes:
    """Return a snapshot, or the first frame of a stream that comes after the warm-up, or else the stream's last."""
    if response.headers.get_content_maintype() != "multipart":
        picture = response.read(MAX_PICTURE_BYTES + 1)
        _check_size(len(picture))
        if picture.lstrip().startswith(b"<"):
            raise CameraError("gives a web page; set camera.url to the address of its snapshot or its MJPEG stream")
        return picture
    warm_at = time.monotonic() + STREAM_WARM_UP_SECONDS
    picture = b""
    for number, picture in enumerate(_read_parts(response)):
        if number and time.monotonic() >= warm_at:
            return picture
    if not picture:
        raise CameraError("ended its stream before the first frame; close any other viewer, and check its power")
    return picture


def _read_parts(response: HTTPResponse) -> Iterator[bytes]:
    """Yield each whole part of a multipart stream."""
    # Cameras disagree on whether the two hyphens belong to the boundary that they declare.
    boundary = b"--" + response.headers.get_boundary("").lstrip("-").encode()
    try:
        while headers := _read_part_headers(response):
            length = headers.get(b"content-length", b"")
            part = _read_exactly(response, int(length)) if length.isdigit() else _read_until(response, boundary)
            if part and not headers.get(b"content-type", b"").startswith((b"text/", b"audio/")):
                yield part
    except IncompleteRead:
        return


def _read_part_headers(response: HTTPResponse) -> dict[bytes, bytes]:
    """Read up to the blank line before a part. Return its headers in lower case, or none if the stream has ended."""
    headers = {}
    size = 0
    while line := response.readline(_MAX_LINE_BYTES):
        size += len(line)
        if size > _MAX_LINE_BYTES:
            raise CameraError("sends a stream that is not MJPEG; check camera.url")
        name, _, value = line.lower().partition(b":")
        if name.strip():
            headers[name.strip()] = value.strip()
        elif headers:
            return headers
    return {}


def _read_exactly(response: HTTPResponse, length: int) -> bytes:
    _check_size(length)
    part = response.read(length)
    if len(part) < length:
        raise IncompleteRead(b"")
    return part


def _read_until(response: HTTPResponse, boundary: bytes) -> bytes:
    """Read a part that states no length, and the boundary after it."""
    part = bytearray()
    while line := response.readline(_MAX_LINE_BYTES):
        part += line
        _check_size(len(part))
        if line.rstrip().removesuffix(b"--").endswith(boundary):
            return bytes(part[: part.rfind(boundary)])
    raise IncompleteRead(b"")


def _check_size(size: int) -> None:
    if size > MAX_PICTURE_BYTES:
        raise CameraError(f"sent over {MAX_PICTURE_BYTES // 10**6} MB for one picture; check camera.url")


def _explain_failure(error: OSError | HTTPException) -> str:
    """Give the cause and the fix. The error's own text is never quoted, because it may hold the URL."""
    if isinstance(error, HTTPError):
        return _REASON_BY_STATUS.get(error.code, f"answered with HTTP status {error.code}; check it and camera.url")
    cause = getattr(error, "reason", None)  # urllib wraps what fails while it connects.
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"has a certificate that is not trusted ({cause.verify_message}); check camera.certificate and the clock"
    if isinstance(cause, ssl.SSLError):
        return "does not speak a usable TLS on this port; check camera.url"
    if isinstance(cause, ConnectionRefusedError):
        return "refused the connection; check the port in camera.url"
    if isinstance(cause, socket.gaierror):
        return "is not a known host name; check camera.url"
    return "gives no whole picture; check its power, the network and camera.url"
