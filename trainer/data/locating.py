"""Finding the photo that a CSV's cell names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from edge.vision.photo import find_photos, is_photo_name
from trainer.data.dataset import label_key, part_named

PHOTO_FOLDERS = frozenset({"images", "image", "imgs", "img", "photos", "pictures"})
_Index = dict[str, list[Path]]


class PhotoFinder:
    """Looks under `images`; or in the folder named like the CSV, in `images/`, and beside the CSV."""

    def __init__(self, table: Path, images: Path | None) -> None:
        base = images or table.parent
        folders = sorted(Path(entry) for entry in os.scandir(base) if entry.is_dir())
        part = part_named(table.stem)
        own = [one for one in folders if one.name == table.stem or (part and part_named(one.name) == part)]
        common = [one for one in folders if label_key(one.name) in PHOTO_FOLDERS]
        self._roots = [*own, *common, base]
        # Other folders beside a CSV may hold masks or crops under the same names, so they are not searched.
        self._trees = [*own, *common, *([images] if images else [])]
        self._indexes: dict[tuple[Path, bool], _Index] = {}

    def find(self, cell: str) -> list[Path]:
        """The photos that the cell may mean: none if it is missing, several if it does not say which."""
        *folders, name = cell.replace("\\", "/").split("/")
        within = "/".join([*folders, ""])
        places = [(root / within, False) for root in self._roots] if folders else []
        # A path from another computer still ends in the right name.
        places += [(root, False) for root in self._roots] + [(tree, True) for tree in self._trees]
        for folder, deep in places:
            index = self._index(folder, deep)
            found = index.get(_spelling(name)) or index.get(_number(name), [])
            if deep and folders:
                found = [photo for photo in found if _spelling(photo.parent.name) == _spelling(folders[-1])]
            if found:
                return [photo for photo in found if name in (photo.name, photo.stem)] or found
        return []

    def expected(self, cell: str) -> Path:
        """Where a missing photo should have been."""
        return self._roots[0] / cell

    def _index(self, folder: Path, deep: bool) -> _Index:
        if (folder, deep) not in self._indexes:
            index = self._indexes[folder, deep] = defaultdict(list)
            for photo in find_photos(folder) if deep else _photos_in(folder):
                for key in {_spelling(photo.name), _spelling(photo.stem), _number(photo.stem)}:
                    index[key].append(photo)
        return self._indexes[folder, deep]


def _photos_in(folder: Path) -> Iterable[Path]:
    try:
        return sorted(path for path in folder.iterdir() if is_photo_name(path.name))
    except OSError:  # The folder comes from a cell, which may hold any text.
        return []


def _spelling(name: str) -> str:
    return normalize("NFC", name).casefold()


def _number(name: str) -> str:
    """A spreadsheet turns the id `007` into `7` or `7.0`. No file name has a slash, so no name clashes."""
    match = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name)
    return f"/{match[1]}" if match else _spelling(name)
