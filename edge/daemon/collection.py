"""Keeping a camera's own frames and tiles, to be labelled and trained on."""

import math
import os
from collections.abc import Iterator
from datetime import datetime, timezone
from functools import cached_property
from pathlib import Path

import numpy as np

from edge.cameras.camera import FRAME_SIDE
from edge.config.device import DeviceConfig
from edge.errors import PhotoError
from edge.mqtt.messages import Reply
from edge.system.board import DISK_RESERVE, free_bytes
from edge.system.files import atomic_write
from edge.vision.diagnosis import Diagnosis
from edge.vision.photo import Pixels, Size, encode_jpeg, is_photo_name, read_photo
from edge.vision.resize import shrink
from edge.vision.scan import Scan, crop_to_region
from edge.vision.tiling import tile_shape

_PARTS = ("frames", "tiles")
_MOST_TILES = 48
_QUALITY = 92


class Collection:
    """Nothing is ever deleted from it: once it is full, it takes no more and `fault` says so."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir, self.folder = state_dir, state_dir / "collected"
        self.fault: str | None = None

    def keep(
        self, pixels: Pixels, diagnosis: Diagnosis, name: str, now: float, config: DeviceConfig, tile: Size
    ) -> None:
        """A frame that was scanned is cut into tiles too, shaped like `tile`."""
        if self.fault:
            self.__dict__.pop("_bytes", None)  # The owner may have made room since.
        if self._bytes >= config.collect_mb * 10**6 or free_bytes(self._state_dir) < 2 * DISK_RESERVE:
            self.fault = "no room for more collected pictures; copy them away and delete them, or raise collect_mb"
            return
        stem = f"{datetime.fromtimestamp(now, timezone.utc):%Y%m%d-%H%M%S}-{name}"
        pictures = {f"frames/{stem}-{diagnosis.status}.jpg": pixels}
        if (scan := Scan.from_config(config.scan)) and diagnosis.tiles and diagnosis.tiles.total > 1:
            tiles = _tiles(crop_to_region(pixels, scan.region)[0], tile, diagnosis.tiles.leaf_size)
            pictures |= {f"tiles/{stem}-tile{number:02}.jpg": one for number, one in enumerate(tiles, 1)}
        try:
            for place, picture in pictures.items():
                with atomic_write(self.folder / place) as draft:
                    self._bytes += draft.write_bytes(encode_jpeg(picture, quality=_QUALITY))
            self.fault = None
        except OSError as error:
            self.fault = f"a collected picture could not be saved: {error.strerror}"

    def following(self, after: str) -> Reply:
        """The first readable picture whose name sorts after this one."""
        later = sorted((entry.name, entry.path) for entry in self._entries() if entry.name > after)
        for passed, (name, path) in enumerate(later, 1):
            try:
                photo = encode_jpeg(shrink(read_photo(path, at_least=FRAME_SIDE // 2), FRAME_SIDE))
            except PhotoError:
                continue
            return Reply(ok=True, name=name, photo=photo, remaining=len(later) - passed)
        return Reply(ok=True)

    @cached_property
    def _bytes(self) -> int:
        return sum(entry.stat().st_size for entry in self._entries())

    def _entries(self) -> Iterator[os.DirEntry[str]]:
        for part in _PARTS:
            if (self.folder / part).is_dir():
                with os.scandir(self.folder / part) as entries:
                    yield from (entry for entry in entries if is_photo_name(entry.name) and entry.is_file())


def _tiles(frame: Pixels, shape: Size, leaf_size: float) -> list[Pixels]:
    """At the frame's own sharpness, and barely overlapping: a scan's tiles would be near copies of one another."""
    width, height = map(round, tile_shape(frame, shape, leaf_size))
    lefts, tops = (
        np.linspace(0, whole - side, round(whole / side)).astype(int)
        for whole, side in zip(frame.shape[1::-1], (width, height), strict=True)
    )
    tiles = [frame[top : top + height, left : left + width] for top in tops for left in lefts]
    return tiles[:: math.ceil(len(tiles) / _MOST_TILES)]
