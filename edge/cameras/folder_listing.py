"""Listing a watched folder, and telling the photos that arrive in it from those that were there before."""

import os
import stat
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from edge.cameras.camera import make_receipt
from edge.vision.batch import is_overlay_name
from edge.vision.photo import find_photos


class FileVersion(NamedTuple):
    """One state of one file."""

    modified_ns: int
    name: str
    """The path inside the folder."""
    size: int
    changed_ns: int
    """The ctime. It moves with permissions too, so an unreadable photo is tried again once they are mended."""
    device: int

    @property
    def receipt(self) -> int:
        """The receipt which says that this file's content is done, so that the file need not be read again."""
        return make_receipt(b"file %b" % self._identity)

    @property
    def format_1_receipt(self) -> int:
        """The only receipt that releases up to 0.2 stored for a photo. They did not record its content."""
        return make_receipt(self._identity)

    @property
    def stamp(self) -> int:
        """A hash of the time and the size, which a file keeps when it is renamed, linked or given other permissions."""
        return hash((self.modified_ns, self.size))

    @property
    def _identity(self) -> bytes:
        return b"%d %d %b" % (self.modified_ns, self.size, os.fsencode(self.name))


@dataclass
class FolderListing:
    """What one search of a folder found. Names are paths inside the folder, and the folder's own is empty."""

    versions: list[FileVersion] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    """Why each folder or file that could not be examined was left out, by its name."""
    devices: set[int] = field(default_factory=set)
    """The file systems that were searched."""


class ArrivalDetector:
    """Remembers one listing, to tell which files of the next have arrived in between."""

    def __init__(self, listing: FolderListing) -> None:
        self._stamps = {version.stamp for version in listing.versions}
        self._hidden = tuple(name + os.sep for name in listing.errors)
        self._devices = listing.devices

    def has_arrived(self, version: FileVersion) -> bool:
        """Whether the file is new. One that was renamed, or was out of sight on a drive or in a folder, is not."""
        was_in_sight = version.device in self._devices and not (version.name + os.sep).startswith(self._hidden)
        return was_in_sight and version.stamp not in self._stamps


def list_folder(folder: Path, exclude: Collection[Path]) -> FolderListing:
    """List the photos in a folder and below it, but for overlays and those in the folders of `exclude`."""
    listing = FolderListing()
    # Cutting this much off a path is far quicker than `relative_to`, which counts in a large folder.
    prefix_length = len(str(folder / "x")) - 1

    def note_error(error: OSError) -> None:
        name = "" if Path(error.filename) == folder else str(error.filename)[prefix_length:]
        listing.errors[name] = str(error.strerror)

    for path in find_photos(folder, on_error=note_error, exclude=exclude):
        try:
            if not is_overlay_name(path.name) and (version := read_version(path, str(path)[prefix_length:])):
                listing.versions.append(version)
        except OSError as error:
            note_error(error)
    if "" not in listing.errors:
        try:
            listing.devices = {folder.stat().st_dev, *(version.device for version in listing.versions)}
        except OSError as error:
            note_error(error)
    return listing


def read_version(path: Path, name: str) -> FileVersion | None:
    """Return a file's present version, or None if it has gone, is a link to nothing, or is not a regular file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return FileVersion(status.st_mtime_ns, name, status.st_size, status.st_ctime_ns, status.st_dev)
