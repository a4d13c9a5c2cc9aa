"""Finding the photo that a CSV cell names."""

import os
import re
from collections import defaultdict
from pathlib import Path
from unicodedata import normalize

from edge.vision.photo import find_photos, is_photo_name
from trainer.data.dataset import label_key, parse_part_name

PHOTO_FOLDER_NAMES = frozenset({"images", "image", "imgs", "img", "photos", "pictures"})

_PhotosByKey = dict[str, list[Path]]


class PhotoFinder:
    """Looks for a CSV's photos in the folder named like the CSV, then in `images/`, then beside the CSV.

    If `images` is given, it takes the place of the CSV's own folder, and all its subfolders are searched too.
    """

    def __init__(self, csv_path: Path, images: Path | None) -> None:
        base = images or csv_path.parent
        subfolders = sorted(Path(entry) for entry in os.scandir(base) if entry.is_dir())
        likely = [folder for folder in subfolders if _is_named_like(folder, csv_path)]
        likely += [folder for folder in subfolders if label_key(folder.name) in PHOTO_FOLDER_NAMES]
        self._roots = [*likely, base]
        # Other folders beside a CSV may hold masks or crops under the same names, so they are not searched.
        self._recursive_roots = self._roots if images else likely
        self._indexes: dict[tuple[Path, bool], _PhotosByKey] = {}

    def find(self, cell: str) -> list[Path]:
        """Return the photos that the cell may mean: none if it is missing, and several if it is ambiguous."""
        *folders, name = cell.replace("\\", "/").split("/")
        searches = []
        if folders:
            searches += [(root / "/".join([*folders, ""]), False) for root in self._roots]
        # A path from another computer still ends in the right name.
        searches += [(root, False) for root in self._roots]
        searches += [(root, True) for root in self._recursive_roots]
        for folder, recursive in searches:
            index = self._get_index(folder, recursive)
            photos = index.get(_name_key(name)) or index.get(_number_key(name), [])
            if recursive and folders:
                photos = [photo for photo in photos if _name_key(photo.parent.name) == _name_key(folders[-1])]
            if photos:
                exact = [photo for photo in photos if name in (photo.name, photo.stem)]
                return exact or photos
        return []

    def get_expected_path(self, cell: str) -> Path:
        """Return where a missing photo should have been."""
        return self._roots[0] / cell

    def _get_index(self, folder: Path, recursive: bool) -> _PhotosByKey:
        if (folder, recursive) not in self._indexes:
            index = defaultdict(list)
            for photo in find_photos(folder) if recursive else _list_photos(folder):
                for key in {_name_key(photo.name), _name_key(photo.stem), _number_key(photo.stem)}:
                    index[key].append(photo)
            self._indexes[folder, recursive] = index
        return self._indexes[folder, recursive]


def _is_named_like(folder: Path, csv_path: Path) -> bool:
    """Return whether a folder has the CSV's name or names the same part, as `valid/` does for `val.csv`."""
    part = parse_part_name(csv_path.stem)
    return folder.name == csv_path.stem or (part is not None and parse_part_name(folder.name) == part)


def _list_photos(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if is_photo_name(path.name))
    except OSError:  # The folder comes from a cell, which may hold any text.
        return []


def _name_key(name: str) -> str:
    return normalize("NFC", name).casefold()


def _number_key(name: str) -> str:
    """Give `007`, `7` and `7.0` one key, since a spreadsheet turns the first into the others.

    The key starts with a slash, which no file name holds, so it cannot clash with a name.
    """
    match = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name)
    return f"/{match[1]}" if match else _name_key(name)
