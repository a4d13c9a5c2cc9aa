"""A camera's process. It is sent its settings, and then answers each request with a frame or an error."""

import time
from contextlib import ExitStack, suppress
from importlib import import_module

import numpy as np

from edge.cameras.drivers.base import CameraDriver, CameraError, DriverSettings
from edge.system.child import IpcChannel, join_parent

# Each type's module and class. They are imported on use, as the Pi camera's process is smaller without OpenCV.
_DRIVERS = {
    "picamera2": ("picamera", "PicameraDriver"),
    "usb": ("opencv", "UsbDriver"),
    "jetson": ("opencv", "JetsonDriver"),
    "rtsp": ("rtsp", "RtspDriver"),
    "http": ("http", "HttpDriver"),
    "video": ("video_file", "VideoFileDriver"),
}


def _open_driver(settings: DriverSettings) -> CameraDriver:
    module, class_name = _DRIVERS[settings["type"]]
    driver: CameraDriver = getattr(import_module(f"{__package__}.{module}"), class_name)(settings)
    return driver


def _send_frame(channel: IpcChannel, driver: CameraDriver, index: int, rotation: int) -> None:
    frame = driver.read(index)
    fields = {"index": index, "position_seconds": frame.position_seconds, "taken_at": time.monotonic()}
    if frame.pixels is None:
        channel.send(fields)
    else:
        upright = np.ascontiguousarray(np.rot90(frame.pixels, -rotation // 90))
        channel.send(fields | {"shape": upright.shape}, upright)


def _describe_error(error: Exception, settings: DriverSettings) -> str:
    if isinstance(error, CameraError):
        return str(error)
    cause = type(error).__name__
    if "url" not in settings:  # A library's own message may quote the URL, with its password.
        cause += ": " + " ".join(str(error).split())[:200]
    return f"the camera's driver failed ({cause}); check the camera and its settings"


def main() -> None:
    channel = join_parent()
    with suppress(EOFError), ExitStack() as cleanup:
        settings = channel.receive().fields
        try:
            driver = _open_driver(settings)
            cleanup.callback(driver.close)
            while True:
                timeout = 0 if driver.drain() else None
                if request := channel.receive(timeout):
                    _send_frame(channel, driver, request.fields["index"], settings["rotation"])
        except Exception as error:
            # The error is sent before the driver is closed, which a camera in trouble may never finish.
            channel.send({"error": _describe_error(error, settings)})


main()
