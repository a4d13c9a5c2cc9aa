"""The driver for Raspberry Pi camera modules, which uses picamera2."""

import math
import time
from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager
from typing import Any

from edge.cameras.drivers.base import CameraDriver, CameraError, DriverSettings, RawFrame

MAX_DEFAULT_SIDE_PIXELS = 2400
"""With no `size` in the config, the sensor's size is halved until it fits. That keeps the whole field of view."""
MAX_SETTLE_SECONDS = 3.0
"""How long a picture waits for the exposure, and for the lens to reach a fixed distance."""
MAX_AUTOFOCUS_SECONDS = 12.0
"""How long it waits for autofocus. A search of the whole range by contrast takes about 100 frames."""
_FRAME_TIMEOUT_SECONDS = 8.0
_RGB_FORMAT = "BGR888"  # libcamera names a format in the reverse of its order in memory.
_MIN_FULL_VIEW_SHARE = 0.95
"""A sensor mode that reads this share of the sensor's area counts as uncropped. Some trim a few rows."""
_LENS_TOLERANCE_DIOPTRES = 0.1

# The values of libcamera's controls for autofocus (AF) and automatic exposure (AE).
_AF_MANUAL = 0
_AF_AUTO = 1
_AF_FULL_RANGE = 2
_AF_TRIGGER_START = 0
_AF_SCANNING = 1
_AE_SEARCHING = 1


class PicameraDriver(CameraDriver):
    """A camera module that takes each picture once its exposure and focus have settled."""

    def __init__(self, settings: DriverSettings) -> None:
        self._camera = camera = _open_camera(settings["number"], settings["tuning"])
        size = tuple(settings["size"] or camera.sensor_resolution)
        while not settings["size"] and max(size) > MAX_DEFAULT_SIDE_PIXELS:
            size = (size[0] // 2, size[1] // 2)
        # Listing the modes configures each in turn, so it is left out for the default size, which is a mode's own.
        sensor = _choose_sensor_mode(camera.sensor_modes, size) if settings["size"] else {}
        controls = _make_focus_controls(camera.camera_controls, settings["focus"])
        self._autofocus = controls.get("AfMode") == _AF_AUTO
        self._lens_position = controls.get("LensPosition")
        stream = {"size": size, "format": _RGB_FORMAT}
        camera.configure(
            camera.create_still_configuration(
                main=stream, sensor=sensor, buffer_count=2, queue=False, controls=controls
            )
        )
        camera.start()

    def read(self, index: int) -> RawFrame:
        if self._autofocus:
            self._run_autofocus()
        deadline = None
        while True:
            with self._capture(flush=True) as request:
                if deadline is None:
                    deadline = time.monotonic() + MAX_SETTLE_SECONDS
                if self._is_settled(request.get_metadata()) or time.monotonic() >= deadline:
                    return RawFrame(request.make_array("main"))

    def close(self) -> None:
        # A capture that timed out stays queued, and closing would wait behind it. picamera2 can cancel it from 0.3.20.
        if hasattr(self._camera, "cancel_all_and_flush"):
            self._camera.cancel_all_and_flush()
        self._camera.close()

    @contextmanager
    def _capture(self, *, flush: bool) -> Iterator[Any]:
        """Yield the next frame's request, or with `flush` that of a frame whose exposure starts after this call."""
        try:
            request = self._camera.capture_request(wait=_FRAME_TIMEOUT_SECONDS, flush=flush or None)
        except futures.TimeoutError:
            raise CameraError("the sensor stopped sending frames; power off and reseat the ribbon cable") from None
        try:
            yield request
        finally:
            request.release()

    def _run_autofocus(self) -> None:
        """Trigger a scan, and wait until it has begun and then ended, or until its time is up.

        Continuous mode will not do, because it reports "focused" while the lens is still moving. Nor will picamera2's
        `autofocus_cycle`, whose time-out cannot tell a slow scan from a sensor that has stopped.
        """
        self._camera.set_controls({"AfTrigger": _AF_TRIGGER_START})
        deadline = time.monotonic() + MAX_AUTOFOCUS_SECONDS
        has_begun = False  # Frames that were already on their way still show the last scan's result.
        while time.monotonic() < deadline:
            with self._capture(flush=False) as request:
                is_scanning = request.get_metadata().get("AfState") == _AF_SCANNING
            if has_begun and not is_scanning:
                return
            has_begun = is_scanning

    def _is_settled(self, metadata: dict[str, Any]) -> bool:
        exposed = metadata.get("AeState") != _AE_SEARCHING and metadata.get("AeLocked", True)
        wanted = self._lens_position
        lens_is_there = wanted is None or abs(metadata.get("LensPosition", wanted) - wanted) <= _LENS_TOLERANCE_DIOPTRES
        return bool(exposed and lens_is_there)


def _choose_sensor_mode(modes: list[dict[str, Any]], size: tuple[int, ...]) -> dict[str, Any]:
    """Return the `sensor` setting for the smallest mode that sees the whole view and has at least `size` pixels.

    Left alone, picamera2 takes the mode nearest in size, which on most sensors reads only their middle.
    """
    modes = [mode for mode in modes if "crop_limits" in mode]  # A USB camera's have none.
    if not modes:
        return {}
    whole_area = max(math.prod(mode["crop_limits"][2:]) for mode in modes)
    uncropped = [mode for mode in modes if math.prod(mode["crop_limits"][2:]) >= _MIN_FULL_VIEW_SHARE * whole_area]
    uncropped.sort(key=lambda mode: (math.prod(mode["size"]), -mode["bit_depth"]))
    large_enough = (mode for mode in uncropped if mode["size"][0] >= size[0] and mode["size"][1] >= size[1])
    chosen = next(large_enough, uncropped[-1])
    return {"output_size": chosen["size"], "bit_depth": chosen["bit_depth"]}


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
        return {"AfMode": _AF_AUTO, "AfRange": _AF_FULL_RANGE}
    farthest, nearest, _ = camera_controls["LensPosition"]  # In dioptres, which are 1 / metres.
    return {"AfMode": _AF_MANUAL, "LensPosition": min(max(1 / focus, farthest), nearest)}
