"""A camera's process. It is sent its settings, and then answers each request with a frame or a fault."""

import time
from contextlib import ExitStack, suppress
from importlib import import_module

import numpy as np

from edge.cameras.drivers.driver import CameraFault, Driver, Settings
from edge.system.child import IpcChannel, join_parent

# Imported on use: the Pi camera's process is smaller without OpenCV.
_DRIVERS = {
    "picamera2": ("picamera", "Picamera"),
    "usb": ("opencv", "Usb"),
    "jetson": ("opencv", "Jetson"),
    "rtsp": ("rtsp", "Rtsp"),
    "video": ("video_file", "VideoFile"),
}


def _send_frame(link: IpcChannel, driver: Driver, step: int, rotation: int) -> None:
    pixels, position = driver.read(step)
    fields = {"step": step, "position": position, "taken": time.monotonic()}
    if pixels is None:
        link.send(fields)
    else:
        upright = np.ascontiguousarray(np.rot90(pixels, -rotation // 90))
        link.send(fields | {"shape": upright.shape}, upright)


def _describe(error: Exception, settings: Settings) -> str:
    if isinstance(error, CameraFault):
        return str(error)
    # A library's own words may quote the URL.
    words = "" if "url" in settings else f": {' '.join(str(error).split())[:200]}"
    return f"the camera's driver failed ({type(error).__name__}{words}); check the camera and its settings"


def main() -> None:
    link = join_parent()
    with suppress(EOFError), ExitStack() as closers:
        settings, _ = link.receive()
        module, name = _DRIVERS[settings["type"]]
        try:
            driver: Driver = getattr(import_module(f"{__package__}.{module}"), name)(settings)
            closers.callback(driver.close)
            while True:
                if request := link.receive(0 if driver.keep_up() else None):
                    _send_frame(link, driver, request.fields["step"], settings["rotation"])
        except Exception as error:  # Said before closing, which a camera in trouble may never finish.
            link.send({"error": _describe(error, settings)})


main()
