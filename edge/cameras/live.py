"""A real camera: on a ribbon cable, on USB or on the network."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import quote, unquote

from edge.cameras.camera import CameraHealth, Frame
from edge.cameras.worker import CameraWorker, WorkerTimings, make_driver_settings
from edge.config.camera import JetsonConfig, LiveConfig, NetworkCameraConfig
from edge.config.secrets import read_secret
from edge.errors import ConfigError

# What to tell the user when a camera of each type hangs or crashes.
_FIXES = {
    "picamera2": "power off and reseat the ribbon cable",
    "usb": "check its cable and power",
    "rtsp": "check its power and the network",
    "http": "check its power and the network",
    "jetson": "check its ribbon cable, and `systemctl restart nvargus-daemon`",
}
_ARGUS_CLOSE_SECONDS = 15.0
"""Argus can take several seconds to close, and killing its client leaves the camera unusable until root steps in."""


class LiveCamera:
    """Takes pictures through a driver that runs in a process of its own."""

    live = True
    exhausted = False
    backlog = 0
    has_work = False

    def __init__(
        self, config: LiveConfig, timings: WorkerTimings, *, now: Callable[[], float] = time.monotonic
    ) -> None:
        settings = make_driver_settings(config)
        self._type = settings["type"]
        self._source = self._type
        if isinstance(config, NetworkCameraConfig):
            password = read_secret("camera-password", config.password_file)
            settings["url"], settings["name"] = build_camera_address(config.url, password)
            self._source = settings["name"]
        if isinstance(config, JetsonConfig):
            timings = replace(timings, close_timeout=_ARGUS_CLOSE_SECONDS)
        self._worker = CameraWorker(settings, _FIXES[self._type], timings, now=now)

    def capture(self) -> Frame | None:
        raw = self._worker.fetch()
        if raw is None or raw.pixels is None:
            return None
        return Frame(raw.pixels, self._source)

    def reject(self, reason: str) -> None:
        pass

    def health(self) -> CameraHealth:
        self._worker.supervise()
        return CameraHealth(self._type, self._worker.error)

    def close(self) -> None:
        self._worker.close()


def build_camera_address(url: str, password: str | None) -> tuple[str, str]:
    """Return the URL to open, with its login escaped, and a name for the camera that is safe to show.

    `password` replaces any that is in `url`. The name has no path, because some cameras take their password there.
    """
    scheme, _, rest = url.partition("://")
    # Not urlsplit, which takes a password's `#`, `/` or `?` for the end of the host.
    login, _, host_and_path = rest.rpartition("@")
    user, _, url_password = login.partition(":")
    if password and not user:
        raise ConfigError(f"camera.url has no user name for the password; write it like {scheme}://admin@host/path")
    # In `host/pwd=a@b`, what follows the @ is the end of a password, and must not be shown as the host.
    # A web address such as `host:81/still@2x.jpg` may have one too.
    has_path = re.match(r"[^:/]*(:\d+)?/", login)
    if has_path and (scheme.startswith("http") or "=" in login):
        raise ConfigError("camera.url has an @ in its path, or a / in its password; write @ as %40, and / as %2F")
    escaped_login = ""
    if user:
        escaped_login = f"{quote(unquote(user), safe='')}:{quote(password or unquote(url_password), safe='')}@"
    host = host_and_path.partition("/")[0].partition("?")[0]
    return f"{scheme}://{escaped_login}{host_and_path}", f"{scheme}://{host}"
