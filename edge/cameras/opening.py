"""Opens the camera that a config names."""

from collections.abc import Callable, Collection
from pathlib import Path

from edge.cameras.camera import Camera
from edge.cameras.folder import FolderCamera
from edge.cameras.live import LiveCamera
from edge.cameras.simulated import SimulatedCamera
from edge.cameras.video import VideoCamera
from edge.cameras.worker import WorkerTimings
from edge.config.camera import CameraConfig, FolderConfig, SimulatedConfig, VideoConfig


def open_camera(
    config: CameraConfig,
    is_done: Callable[[int], bool] = lambda _: False,
    mark_done: Callable[[Collection[int]], None] | None = None,
    *,
    own_folders: Collection[Path] = (),
) -> Camera:
    """Return the camera for a config's `camera` section. No device is touched before its first `capture`.

    `is_done` says whether a frame's receipt has been stored, so that a folder or a video skips that picture.
    `mark_done` stores further receipts. `own_folders` are where leafedge saves pictures, which a folder must not take.
    """
    if isinstance(config, FolderConfig):
        return FolderCamera(config, is_done, mark_done, exclude=own_folders)
    if isinstance(config, SimulatedConfig):
        return SimulatedCamera(config.seed)
    if isinstance(config, VideoConfig):
        return VideoCamera(config, is_done)
    return LiveCamera(config, WorkerTimings())
