"""Finding the photo that a table's cell names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from trainer.data.dataset import label_key, parse_part_name
from trainer.data.readers.files import PHOTO_FOLDER_NAMES, list_loose_photos, list_subfolders, walk_photos

_ABSOLUTE = re.compile(r"[/~]|[A-Za-z][A-Za-z0-9]*:/")
_URL = re.compile(r"https?://|/data/(upload|local-files)/")
_UPLOAD_PREFIX = re.compile(r"[0-9a-f]{8}-")
"""Label Studio puts this before the name of each file that is uploaded to it."""

_PhotosByKey = dict[str, list[Path]]


class PhotoReference(NamedTuple):
    """The path in a cell."""

    folders: tuple[str, ...]
    name: str
    is_absolute: bool

    @classmethod
    def parse(cls, cell: str) -> "PhotoReference":
        path = cell.replace("\\", "/")
        if _URL.match(path):
            path = unquote(path.replace("/?d=", "/").partition("?")[0]).replace("\0", "")
        *folders, name = path.split("/")
        return cls(tuple(folder for folder in folders if folder != "."), name, bool(_ABSOLUTE.match(path)))

    def contradicts(self, other: "PhotoReference") -> bool:
        """Return whether two cells that found one photo cannot both mean it, as they name different files."""
        if not (self.folders and other.folders):
            return False
        is_other_upload = "upload" in self.folders and "upload" in other.folders and self.name != other.name
        return is_other_upload or not _end_alike(self.folders, other.folders)


class PhotoFinder:
    """Looks for a table's photos in the folder named like the table, then in `images/`, then beside the table.

    If `images` is given, it takes the place of the table's own folder, and all its subfolders are searched too.
    With `moved`, the folders in a cell are ignored, as they always are in an absolute path from another computer.
    """

    def __init__(self, table: Path, images: Path | None, *, moved: bool = False) -> None:
        base = images or table.parent
        subfolders = list_subfolders(base)
        likely = [folder for folder in subfolders if _is_named_like(folder, table)]
        likely += [folder for folder in subfolders if label_key(folder.name) in PHOTO_FOLDER_NAMES]
        self._roots = [*likely, base]
        # Other folders beside a table may hold masks or crops under the same names, so they are not searched.
        self._recursive_roots = self._roots if images else likely
        self._moved = moved
        self._indexes: dict[tuple[Path, bool], _PhotosByKey] = {}

    def find(self, cell: str) -> list[Path]:
        """Return the photos that the cell may mean: none if it is missing, and several if it is ambiguous."""
        reference = PhotoReference.parse(cell)
        photos = self._search(reference)
        if not photos and "upload" in reference.folders and (prefix := _UPLOAD_PREFIX.match(reference.name)):
            photos = self._search(PhotoReference((), reference.name[prefix.end() :], False), uploaded=True)
        return photos

    def get_expected_path(self, cell: str) -> Path:
        """Return where a missing photo should have been."""
        return self._roots[0] / cell

    def _search(self, reference: PhotoReference, *, uploaded: bool = False) -> list[Path]:
        folders, name, is_absolute = reference
        if folders:
            for root in self._roots:
                if photos := self._look_up(root / "/".join([*folders, ""]), name, recursive=False):
                    return photos
        # If the folder of an absolute path is on this computer and holds photos, this one is simply missing.
        is_foreign = is_absolute and not self._get_index(Path("/".join([*folders, ""])), False)
        searches = [(root, False) for root in self._roots] + [(root, True) for root in self._recursive_roots]
        by_name_alone: list[Path] = []
        for root, recursive in searches:
            photos = self._look_up(root, name, recursive=recursive, uploaded=uploaded)
            if matching := [photo for photo in photos if not folders or _lies_in(photo, root, folders)]:
                return matching
            if not recursive and (is_foreign or self._moved):
                by_name_alone = by_name_alone or photos
        return by_name_alone

    def _look_up(self, folder: Path, name: str, *, recursive: bool, uploaded: bool = False) -> list[Path]:
        index = self._get_index(folder, recursive)
        photos = index.get(_upload_key(name) if uploaded else _name_key(name)) or index.get(_number_key(name), [])
        return [photo for photo in photos if name in (photo.name, photo.stem)] or photos

    def _get_index(self, folder: Path, recursive: bool) -> _PhotosByKey:
        if (folder, recursive) not in self._indexes:
            index = defaultdict(list)
            for photo in walk_photos(folder) if recursive else list_loose_photos(folder):
                for key in {
                    _name_key(photo.name),
                    _name_key(photo.stem),
                    _number_key(photo.stem),
                    _upload_key(photo.name),
                }:
                    index[key].append(photo)
            self._indexes[folder, recursive] = index
        return self._indexes[folder, recursive]


def _is_named_like(folder: Path, table: Path) -> bool:
    """Return whether a folder has the table's name or names the same part, as `valid/` does for `val.csv`."""
    part = parse_part_name(table.stem)
    return folder.name == table.stem or (part is not None and parse_part_name(folder.name) == part)


def _lies_in(photo: Path, root: Path, folders: Sequence[str]) -> bool:
    """Return whether the folders in a cell agree with those in which a photo lies, as far as both go."""
    return _end_alike(photo.parent.relative_to(root).parts or [root.absolute().name], folders)


def _end_alike(first: Sequence[str], second: Sequence[str]) -> bool:
    return all(
        _name_key(one) == _name_key(other) for one, other in zip(reversed(first), reversed(second), strict=False)
    )


def _name_key(name: str) -> str:
    return normalize("NFC", name).casefold()


def _upload_key(name: str) -> str:
    """Give a name the key that it has after an upload, which turns spaces into underscores and drops brackets."""
    return "//" + re.sub(r"[^-\w.]", "", _name_key(name).replace(" ", "_"))


def _number_key(name: str) -> str:
    """Give `007`, `7` and `7.0` one key, since a spreadsheet turns the first into the others.

    The key starts with a slash, which no file name holds, so it cannot clash with a name.
    """
    match = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name)
    return f"/{match[1]}" if match else _name_key(name)
