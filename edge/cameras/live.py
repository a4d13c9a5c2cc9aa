"""A real camera: on a ribbon cable, on USB or on the network."""

import re
from urllib.parse import quote, unquote

import msgspec

from edge.cameras.camera import CameraHealth, Frame
from edge.cameras.drivers.driver import Settings
from edge.cameras.worker import Limits, Worker
from edge.config.camera import LiveConfig, RtspConfig, VideoConfig
from edge.config.secrets import read_secret
from edge.errors import ConfigError

_FIXES = {
    "picamera2": "power off and reseat the ribbon cable",
    "usb": "check its cable and power",
    "rtsp": "check its power and the network",
    "jetson": "check its ribbon cable, and `systemctl restart nvargus-daemon`",
}


class LiveCamera:
    simulated = exhausted = False
    live = True

    def __init__(self, config: LiveConfig, limits: Limits) -> None:
        settings = driver_settings(config)
        self._type = self._source = settings["type"]
        if isinstance(config, RtspConfig):
            settings["url"], settings["name"] = rtsp_address(
                config.url, read_secret("camera-password", config.password_file)
            )
            self._source = settings["name"]
        self._worker = Worker(settings, _FIXES[self._type], limits)

    def capture(self) -> Frame | None:
        shot = self._worker.fetch()
        return Frame(shot.pixels, self._source) if shot and shot.pixels is not None else None

    def health(self) -> CameraHealth:
        self._worker.tend()
        return CameraHealth(self._type, self._worker.error)

    def close(self) -> None:
        self._worker.close()


def driver_settings(config: LiveConfig | VideoConfig) -> Settings:
    settings: Settings = msgspec.to_builtins(config, enc_hook=lambda path: str(path.absolute()))
    return settings


def rtsp_address(url: str, password: str | None) -> tuple[str, str]:
    """The URL to open, and a name for it that is safe to show: some cameras take their password in the path."""
    scheme, _, rest = url.partition("://")
    # Not urlsplit, which takes a password's `#`, `/` or `?` for the end of the host.
    login, _, place = rest.rpartition("@")
    user, _, written = login.partition(":")
    if password and not user:
        raise ConfigError("camera.url has no user name to go with the password; write it like rtsp://admin@host/path")
    if re.match(r"[^:/]*(:\d+)?/.*=", login):  # What follows the @ is then the end of a password, not the host.
        raise ConfigError("camera.url has an @ in its path; write it as %40")
    if user:
        login = f"{quote(unquote(user), safe='')}:{quote(password or unquote(written), safe='')}@"
    host = place.partition("/")[0].partition("?")[0]
    return f"{scheme}://{login if user else ''}{place}", f"{scheme}://{host}"
