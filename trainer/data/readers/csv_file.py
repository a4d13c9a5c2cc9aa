"""A CSV as a spreadsheet saves it, reduced to rows that each name a photo."""

import csv
import io
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import normalize

from edge.errors import DataError
from edge.vision.photo import find_photos, is_photo_name
from trainer.data.dataset import label_key, part_named
from trainer.data.notes import listed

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


if TYPE_CHECKING:
    from _csv import Reader

MAX_BYTES = 50_000_000
MAX_COLUMNS = 1_000
_SAMPLE = 200
_PHOTO_HEADING = re.compile(r"(image|img|photo|picture|file)s? ?(id|name|path|file)?|path")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
_SUMMARY = re.compile(r"#.*|\W+|(grand |sub ?)?(totals?|sum|count|average)\b.*")
_Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Row:
    place: str
    """The file and line, for messages."""
    photo: Path
    cells: dict[str, str]
    """By `label_key` of the heading, without the photo's own column."""


@dataclass(frozen=True)
class Table:
    path: Path
    headings: dict[str, str]
    """As written, by `label_key`."""
    rows: tuple[Row, ...]
    skipped: tuple[int, ...]
    """The lines below the header that name no photo."""


def number(cell: str) -> float | None:
    """A cell's value if it is a number, with a decimal point or comma."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def read_table(path: Path, images: Path | None) -> Table:
    lines, finder = _lines(path), PhotoFinder(path, images)
    column, first = _photo_column(path, lines, finder)
    top = _header_line(lines, column, first)
    header, body = (lines[top][1], lines[top + 1 :]) if top is not None else ([], lines)
    names = _names(path, header, body)
    keys = [label_key(name) for name in names]
    rows, skipped = [], []
    for line, cells in body:
        place, name = f"{path} line {line}", cells[column]
        found = finder.find(name) if name else []
        if len(found) > 1:
            raise DataError(f"{place}: {name!r} could be {listed(found, 3)}; write the photo's full path")
        if not found and _is_remark(name, cells):
            skipped.append(line)
        elif cells != header:
            others = {key: cell for at, (key, cell) in enumerate(zip(keys, cells, strict=True)) if at != column}
            rows.append(Row(place, found[0] if found else finder.expected(name), others))
    headings = {key: name for key, name in zip(keys, names, strict=True) if key != keys[column]}
    return Table(path, headings, tuple(rows), tuple(skipped))


def _lines(path: Path) -> list[_Line]:
    """The lines that hold something, trimmed and all of one length."""
    if path.stat().st_size > MAX_BYTES:
        raise DataError(f"{path}: over {MAX_BYTES // 10**6} MB; keep only the photo and label columns")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise DataError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8'") from None

    def reader(delimiter: str) -> "Reader":
        return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)

    def fit(delimiter: str) -> tuple[int, int]:
        # csv.Sniffer is misled by a title row, and by commas among semicolons.
        widths = [len(cells) for cells in islice(reader(delimiter), _SAMPLE) if len(cells) > 1]
        return len(widths), max(map(widths.count, widths), default=0)

    try:
        rows = reader(max("\t;,|", key=fit))
        lines = [(rows.line_num, [cell.replace("\0", "").strip() for cell in cells]) for cells in rows]
    except csv.Error as error:
        raise DataError(f"{path}: not a CSV ({error}); check its quotes, or save it as 'CSV UTF-8'") from None
    lines = [(line, cells) for line, cells in lines if any(cells)]
    if not lines:
        raise DataError(f"{path}: empty; it needs a row for each photo, with its name and its labels")
    width = max(len(cells) for _, cells in lines)
    if width > MAX_COLUMNS or width * len(lines) > MAX_BYTES:
        raise DataError(f"{path}: too many columns ({width:,}); keep only the photo and label columns")
    if text.count('"') % 2 and any("\n" in cell for cell in lines[-1][1]):
        opened = lines[-2][0] + 1 if len(lines) > 1 else 1
        raise DataError(f"{path} line {opened}: a quote is opened and never closed; remove it")
    return [(line, cells + [""] * (width - len(cells))) for line, cells in lines]


def _photo_column(path: Path, lines: Sequence[_Line], finder: PhotoFinder) -> tuple[int, int]:
    """The column that names the photos, and the first of `lines` whose photo is there."""
    sample = [*lines[: _SAMPLE // 2], *lines[_SAMPLE // 2 :: len(lines) // _SAMPLE + 1]]
    columns = list(zip(*(cells for _, cells in sample), strict=True))
    found = [{cell for cell in set(column) if cell and finder.find(cell)} for column in columns]
    most = max(map(len, found))
    if not most:
        raise DataError(
            f"{path}: none of the photos that it names are beside it or in images/; give their folder with --images DIR"
        )

    def merit(at: int) -> tuple[bool, bool, bool, int]:
        # Where photos are numbered, a row counter or a severity grade also seems to name some.
        headings = [label_key(cell) for cell in columns[at][:10]]
        named = any(map(_PHOTO_HEADING.fullmatch, headings))
        return any(map(is_photo_name, found[at])), named, "id" in headings, len(found[at])

    column = max((at for at, names in enumerate(found) if 4 * len(names) >= most), key=merit)
    return column, next(at for at, (_, cells) in enumerate(lines) if cells[column] and finder.find(cells[column]))


def _header_line(lines: Sequence[_Line], column: int, first: int) -> int | None:
    """Above the first photo that is there come titles, then the header, then rows of missing photos."""
    below = [set(cells) for cells in zip(*(cells for _, cells in lines[first:]), strict=True)]

    def is_heading(cells: list[str]) -> bool:
        others = [(at, cell) for at, cell in enumerate(cells) if cell and at != column]
        like_data = others and all(cell in below[at] or number(cell) is not None for at, cell in others)
        return not (is_photo_name(cells[column]) or re.search(r"\d", cells[column]) or like_data)

    def merit(at: int) -> tuple[bool, int]:
        return _heads_photos(lines[at][1][column]), sum(map(bool, lines[at][1]))

    possible = [at for at in range(first) if merit(at)[0] or is_heading(lines[at][1])]
    return max(reversed(possible), key=merit, default=None)


def _heads_photos(cell: str) -> bool:
    return label_key(cell) == "id" or bool(_PHOTO_HEADING.fullmatch(label_key(cell)))


def _names(path: Path, header: Sequence[str], body: Sequence[_Line]) -> list[str]:
    width = len(body[0][1])
    named = max((at + 1 for at, name in enumerate(header) if name), default=width)
    for line, cells in body:
        if any(cells[named:]) and len(header) > 1 and named > 1:
            raise DataError(
                f"{path} line {line}: more cells than the header has; "
                "name every column, and put quotes around a cell that holds a comma"
            )
    names = [(header[at] if header else "") or f"column {at + 1}" for at in range(width)]
    keys = [label_key(name) for name in names]
    if twice := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
        raise DataError(f"{path}: two columns are called {twice[0]!r}; rename one")
    return names


def _is_remark(name: str, cells: Sequence[str]) -> bool:
    """Whether a row whose photo is not there is a total or a comment, and so no missing photo."""
    if is_photo_name(name):
        return False
    return not name or bool(_SUMMARY.fullmatch(name.casefold())) or (" " in name and sum(map(bool, cells)) == 1)
