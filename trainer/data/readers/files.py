"""Listing a set's photos and folders, and reading its text files within a limit of size."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from edge.errors import DataError
from edge.vision.batch import is_overlay_name
from edge.vision.photo import find_photos, is_clutter, is_photo_name
from trainer.data.dataset import format_count, format_names

PHOTO_FOLDER_NAMES = frozenset({"images", "image", "imgs", "img", "photos", "pictures", "jpegimages"})


def walk_photos(folder: Path) -> Iterator[Path]:
    """Yield the photos in a folder and below it. `describe_skipped` names what this passes over."""
    return (photo for photo in find_photos(folder, on_error=lambda _: None) if not is_overlay_name(photo.name))


def count_photos(folder: Path) -> int:
    return sum(1 for _ in walk_photos(folder))


def describe_skipped(folder: Path) -> tuple[list[str], list[str]]:
    """Return a message for each folder that cannot be read, and notes on the heat maps among the photos."""
    errors: list[OSError] = []
    overlays = [photo.name for photo in find_photos(folder, on_error=errors.append) if is_overlay_name(photo.name)]
    unreadable = [f"{error.filename}: {error.strerror}, so any photos in it are left out" for error in errors]
    if not overlays:
        return unreadable, []
    count = format_count(len(overlays), "heat map")
    return unreadable, [f"{folder}: left out {count} that `diagnose` saved ({format_names(overlays, 3)})"]


def list_files(folder: Path) -> list[Path]:
    """List the files that lie directly in a folder. One that cannot be read has none."""
    return _list_entries(folder, folders=False)


def list_loose_photos(folder: Path) -> list[Path]:
    """List the photos that lie directly in a folder."""
    return [file for file in list_files(folder) if is_photo_name(file.name) and not is_overlay_name(file.name)]


def list_subfolders(folder: Path) -> list[Path]:
    """List the subfolders that may hold a set's photos, which excludes clutter and training runs."""
    return [path for path in _list_entries(folder, folders=True) if not os.path.lexists(path / "run.json")]


def read_text(path: Path, max_bytes: int) -> str:
    """Read a file of labels, or raise `DataError`."""
    try:
        if path.stat().st_size > max_bytes:
            raise DataError(f"{path}: over {max_bytes // 10**6} MB; keep only the photos' names and labels")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        encoding = "'CSV UTF-8'" if path.suffix.lower() in (".csv", ".tsv") else "UTF-8"
        raise DataError(f"{path}: not UTF-8 text; save it as {encoding}") from None


def read_start(path: Path, size: int) -> bytes:
    """Return a file's first bytes, by which its format is recognised, or none if it is no readable, plain file."""
    try:
        if path.is_file():
            with path.open("rb") as stream:
                return stream.read(size).removeprefix("\ufeff".encode()).lstrip()
    except OSError:
        pass
    return b""


def parse_json(text: str, location: object) -> Any:
    """Parse JSON, or raise a `DataError` that names the `location`."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{location}: not valid JSON ({error}); correct it, or export it again") from None


def _list_entries(folder: Path, *, folders: bool) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if not is_clutter(entry.name) and _is_folder(entry) == folders]
    except (OSError, ValueError):  # The folder may come from a cell, which may hold any text.
        return []
    return [folder / name for name in sorted(names)]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112 (it raises for no link)
