"""The driver for Raspberry Pi camera modules, which uses picamera2."""

import time
from concurrent import futures
from typing import Any

from edge.cameras.drivers.base import CameraDriver, CameraError, DriverSettings, RawFrame

MAX_DEFAULT_SIDE_PIXELS = 2400
"""With no `size` in the config, the sensor's size is halved until it fits. That keeps the whole field of view."""
MAX_SETTLE_SECONDS = 3.0
"""How long a picture waits for exposure and focus."""
_FRAME_TIMEOUT_SECONDS = 8.0
_RGB_FORMAT = "BGR888"  # libcamera names a format in the reverse of its order in memory.

# The values of libcamera's controls for autofocus (AF) and automatic exposure (AE).
_AF_MANUAL = 0
_AF_CONTINUOUS = 2
_AF_FULL_RANGE = 2
_AF_FINISHED = (2, 3)  # Focused, or failed.
_AE_SEARCHING = 1


class PicameraDriver(CameraDriver):
    """A camera module that takes each picture once its exposure and focus have settled."""

    def __init__(self, settings: DriverSettings) -> None:
        self._camera = camera = _open_camera(settings["number"], settings["tuning"])
        size = tuple(settings["size"] or camera.sensor_resolution)
        while not settings["size"] and max(size) > MAX_DEFAULT_SIDE_PIXELS:
            size = (size[0] // 2, size[1] // 2)
        controls = _make_focus_controls(camera.camera_controls, settings["focus"])
        self._autofocus = controls.get("AfMode") == _AF_CONTINUOUS
        stream = {"size": size, "format": _RGB_FORMAT}
        camera.configure(camera.create_still_configuration(main=stream, buffer_count=2, queue=False, controls=controls))
        camera.start()

    def read(self, index: int) -> RawFrame:
        deadline = None
        while True:
            try:
                request = self._camera.capture_request(wait=_FRAME_TIMEOUT_SECONDS, flush=True)
            except futures.TimeoutError:
                raise CameraError("the sensor stopped sending frames; power off and reseat the ribbon cable") from None
            if deadline is None:
                deadline = time.monotonic() + MAX_SETTLE_SECONDS
            try:
                if self._is_settled(request.get_metadata()) or time.monotonic() >= deadline:
                    return RawFrame(request.make_array("main"))
            finally:
                request.release()

    def close(self) -> None:
        # A capture that timed out stays queued, and closing would wait behind it. picamera2 can cancel it from 0.3.20.
        if hasattr(self._camera, "cancel_all_and_flush"):
            self._camera.cancel_all_and_flush()
        self._camera.close()

    def _is_settled(self, metadata: dict[str, Any]) -> bool:
        exposed = metadata.get("AeState") != _AE_SEARCHING and metadata.get("AeLocked", True)
        focused = not self._autofocus or metadata.get("AfState") in _AF_FINISHED
        return bool(exposed) and focused


def _open_camera(number: int, tuning_file: str | None) -> Any:
    try:
        from picamera2 import Picamera2
    except ValueError:
        raise CameraError(
            "picamera2 was built for another version of numpy; `pip uninstall numpy opencv-python-headless` "
            "in leafedge's environment, so that apt's are used"
        ) from None
    except ImportError as error:
        raise CameraError(
            f"picamera2 cannot be imported ({error}); `apt install python3-picamera2`, "
            "and make leafedge's environment with --system-site-packages"
        ) from None
    try:
        tuning = Picamera2.load_tuning_file(tuning_file) if tuning_file else None
    except (RuntimeError, ValueError):
        raise CameraError(f"there is no readable tuning file {tuning_file}; check camera.tuning") from None
    try:
        return Picamera2(number, tuning=tuning)
    except IndexError:
        raise CameraError(
            f"there is no camera {number}; power off and reseat the ribbon cable, and put this user in the video group"
        ) from None
    except RuntimeError as error:
        raise CameraError(
            f"the camera cannot be opened ({error.__cause__ or error}); stop any other program that uses it"
        ) from None


def _make_focus_controls(camera_controls: dict[str, Any], focus: str | float) -> dict[str, float]:
    """Return the controls for `focus`, which is "auto" or a distance in metres."""
    if "AfMode" not in camera_controls:
        if focus != "auto":
            raise CameraError("this camera has no focus motor; remove camera.focus and turn the lens by hand")
        return {}
    if isinstance(focus, str):
        # Left alone, the lens stays at one metre, and its normal range stops short of a close leaf.
        return {"AfMode": _AF_CONTINUOUS, "AfRange": _AF_FULL_RANGE}
    farthest, nearest, _ = camera_controls["LensPosition"]  # In dioptres, which are 1 / metres.
    return {"AfMode": _AF_MANUAL, "LensPosition": min(max(1 / focus, farthest), nearest)}
