"""Keeping a camera's own frames and tiles, to be labelled and trained on."""

import math
import os
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path

from edge.cameras.camera import MAX_PHOTO_SIDE, Frame
from edge.config.device import DeviceConfig
from edge.errors import PhotoError
from edge.mqtt.commands import CollectedReply, CollectReply, ErrorReply, make_error
from edge.mqtt.health import DeviceFault
from edge.system.board import DISK_RESERVE_BYTES, free_bytes
from edge.system.files import atomic_write
from edge.vision.diagnosis import Diagnosis
from edge.vision.photo import Pixels, Size, encode_jpeg, is_photo_name, read_photo
from edge.vision.resize import shrink
from edge.vision.scan import Scan
from edge.vision.tiling import crop_to_region, tile_frame, tile_shape

MAX_TILES_PER_FRAME = 48
JPEG_QUALITY = 92


class PictureCollection:
    """The pictures under `state_dir/collected`. None is deleted: once it is full, it takes no more and sets `fault`."""

    def __init__(self, state_dir: Path) -> None:
        self.fault: DeviceFault | None = None
        self._state_dir = state_dir
        self.folder = state_dir / "collected"
        self._used_bytes: int | None = None
        self._request_marker = state_dir / "collect-requested"
        self._is_requested = os.access(self._request_marker, os.F_OK)

    def is_on(self, config: DeviceConfig) -> bool:
        """Return whether pictures are being collected, because the config or a `collect` command says so."""
        return config.collect or self._is_requested

    def switch(self, config: DeviceConfig, *, on: bool) -> CollectReply | ErrorReply:
        """Carry out a `collect` command. It never overrides the config."""
        try:
            if on:
                with atomic_write(self._request_marker) as draft:
                    draft.touch()
            else:
                self._request_marker.unlink(missing_ok=True)
        except OSError as error:
            return make_error("disk_unwritable", f"the choice could not be saved: {error.strerror}")
        self._is_requested = on
        if config.collect and not on:
            return make_error("collect_is_set", "the settings say `collect: true`; change that to stop collecting")
        return CollectReply(ok=True)

    def add(
        self,
        frame: Frame,
        diagnosis: Diagnosis,
        identifier: str,
        now: float,
        *,
        scan: Scan | None,
        input_size: Size,
        budget_mb: int,
    ) -> None:
        """Save a frame. If it was scanned, save its tiles too, in the shape of the model's `input_size`."""
        if self._used_bytes is None or self.fault:  # After a fault, the owner may have made room.
            self._used_bytes = sum(file.stat().st_size for file in self._list_files())
        if self._used_bytes >= budget_mb * 10**6 or free_bytes(self._state_dir) < 2 * DISK_RESERVE_BYTES:
            text = "no room for more collected pictures; copy them away and delete them, or raise collect_mb"
            self.fault = DeviceFault("collection_full", text)
            return
        stem = f"{datetime.fromtimestamp(now, timezone.utc):%Y%m%d-%H%M%S}-{identifier}"
        verdict = f"{diagnosis.status}-{diagnosis.reason}" if diagnosis.reason else diagnosis.status
        try:
            pixels = frame.read_full_size()
        except PhotoError as error:  # Its diagnosis is stored by now, so the picture as a whole has not failed.
            self.fault = DeviceFault("collection_failed", f"{frame.source} could not be collected: {error}")
            return
        pictures = {f"frames/{stem}-{verdict}.jpg": pixels}
        if scan and diagnosis.tiles and diagnosis.tiles.total > 1:
            region, _ = crop_to_region(pixels, scan.region)
            for number, tile in enumerate(_cut_tiles(region, input_size, diagnosis.tiles.leaf_size), 1):
                pictures[f"tiles/{stem}-tile{number:02}.jpg"] = tile
        try:
            for name, picture in pictures.items():
                with atomic_write(self.folder / name) as draft:
                    self._used_bytes += draft.write_bytes(encode_jpeg(picture, quality=JPEG_QUALITY))
            self.fault = None
        except OSError as error:
            self.fault = DeviceFault("collection_failed", f"a collected picture could not be saved: {error.strerror}")

    def read_next(self, after: str) -> CollectedReply:
        """Return the first readable picture whose name sorts after `after`."""
        later = sorted((file.name, file.path) for file in self._list_files() if file.name > after)
        for position, (name, path) in enumerate(later, 1):
            try:
                photo = encode_jpeg(shrink(read_photo(path, at_least=MAX_PHOTO_SIDE // 2), MAX_PHOTO_SIDE))
            except PhotoError:
                continue
            return CollectedReply(ok=True, name=name, photo=photo, remaining=len(later) - position)
        return CollectedReply(ok=True)

    def _list_files(self) -> Iterator[os.DirEntry[str]]:
        for folder in (self.folder / "frames", self.folder / "tiles"):
            if folder.is_dir():
                with os.scandir(folder) as entries:
                    yield from (entry for entry in entries if is_photo_name(entry.name) and entry.is_file())


def _cut_tiles(frame: Pixels, input_size: Size, leaf_size: float) -> list[Pixels]:
    """Cut a frame into its scan's tiles, at full resolution."""
    tiles = [box.cut(frame) for row in tile_frame(frame, tile_shape(frame, input_size, leaf_size)) for box in row]
    return tiles[:: math.ceil(len(tiles) / MAX_TILES_PER_FRAME)]
