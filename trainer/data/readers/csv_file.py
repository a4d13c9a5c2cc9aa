"""Parsing a CSV, as a spreadsheet saves it, into rows that each name a photo."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from edge.errors import DataError
from edge.vision.photo import is_photo_name
from trainer.data.dataset import format_names, label_key
from trainer.data.readers.box_geometry import RawBox
from trainer.data.readers.cells import parse_number
from trainer.data.readers.files import read_text
from trainer.data.readers.photo_finder import PhotoFinder, PhotoReference

MAX_BYTES = 50_000_000
MAX_COLUMNS = 1_000
_DELIMITERS = "\t;,|"
_SAMPLE_LINES = 200
_MAX_HEADER_LINES = 10
"""How far down a column its heading is looked for, since titles may come first."""
_PHOTO_HEADING = re.compile(r"(image|img|photo|picture|file)s? ?(id|name|path|file)?|path")
_COMMENT_OR_TOTAL = re.compile(r"#.*|\W+|(grand |sub ?)?(totals?|sum|count|average)\b.*")


@dataclass(frozen=True)
class CsvRow:
    """A line that names a photo, which may be missing."""

    file: Path
    place: str | None
    """Where in the file it is, such as `line 3`."""
    photo: Path
    cells: dict[str, str]
    """The other cells, by the `label_key` of their heading."""
    boxes: tuple[RawBox, ...] | None = None
    """The photo's boxes, if the row stands for a YOLO, VOC or COCO annotation."""

    @property
    def location(self) -> str:
        return f"{self.file} {self.place}" if self.place else str(self.file)


@dataclass(frozen=True)
class CsvFile:
    """A parsed CSV, without its titles, header, blank lines and totals."""

    path: Path
    headings: dict[str, str]
    """The headings as written, by their `label_key`. The photo column's is not among them."""
    rows: tuple[CsvRow, ...]
    skipped_lines: tuple[int, ...]
    """The numbers of the lines below the header that name no photo."""


class CsvLine(NamedTuple):
    number: int
    cells: list[str]


def read_csv(path: Path, images: Path | None) -> CsvFile:
    """Read a CSV, and find its header, its photo column and each row's photo."""
    return build_table(path, _read_lines(path, PhotoFinder(path, images)), images)


def build_table(
    path: Path, lines: list[CsvLine], images: Path | None, *, has_header: bool = False, unit: str = "line"
) -> CsvFile:
    """Find the photo column among lines of one width, and each row's photo. `unit` is what messages call a line."""
    # If all the photos were in one folder, `--images` says where that folder is now.
    references = (PhotoReference.parse(cell) for line in lines for cell in line.cells if is_photo_name(cell))
    finder = PhotoFinder(path, images, moved=bool(images) and len({photo.folders for photo in references}) == 1)
    photo_column = _find_photo_column(path, lines, finder)
    header, body = (lines[0].cells, lines[1:]) if has_header else _split_header(lines, photo_column, finder)
    names = _name_columns(path, header, body)
    keys = [label_key(name) for name in names]

    rows = []
    skipped_lines = []
    first_names: dict[Path, str] = {}
    for line in body:
        location = f"{path} {unit} {line.number}"
        name = line.cells[photo_column]
        photos = finder.find(name) if name else []
        if len(photos) > 1:
            raise DataError(f"{location}: {name!r} could be {format_names(photos, 3)}; write the photo's full path")
        first_name = first_names.setdefault(photos[0], name) if photos else name
        if first_name != name and PhotoReference.parse(name).contradicts(PhotoReference.parse(first_name)):
            raise DataError(f"{location}: {name!r} and {first_name!r} would both be {photos[0]}; correct their paths")
        if not photos and _is_comment_or_total(name, line.cells):
            skipped_lines.append(line.number)
        elif line.cells != header:  # Files that were pasted together repeat their header.
            cells = dict(zip(keys, line.cells, strict=True))
            del cells[keys[photo_column]]
            photo = photos[0] if photos else finder.get_expected_path(name)
            rows.append(CsvRow(path, f"{unit} {line.number}", photo, cells))
    headings = dict(zip(keys, names, strict=True))
    del headings[keys[photo_column]]
    return CsvFile(path, headings, tuple(rows), tuple(skipped_lines))


def _read_lines(path: Path, finder: PhotoFinder) -> list[CsvLine]:
    """Read the lines that are not blank, with their cells trimmed, and pad them all to one width."""
    text = read_text(path, MAX_BYTES)
    lines = []
    try:
        delimiter = max(_DELIMITERS, key=lambda candidate: _score_delimiter(text, candidate))
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for raw_cells in reader:
            cells = [cell.replace("\0", "").strip() for cell in raw_cells]  # No path may hold a NUL.
            if any(cells):
                lines.append(CsvLine(reader.line_num, cells))
    except csv.Error as error:
        raise DataError(f"{path}: not a CSV ({error}); check its quotes, or save it as 'CSV UTF-8'") from None

    if not lines:
        raise DataError(f"{path}: empty; it needs a row for each photo, with its name and its labels")
    width = max(len(line.cells) for line in lines)
    if width > MAX_COLUMNS or width * len(lines) > MAX_BYTES:
        raise DataError(f"{path}: too many columns ({width:,}); keep only the photo and label columns")
    # An unclosed quote swallows the rest of the file into one cell.
    if text.count('"') % 2 and any("\n" in cell for cell in lines[-1].cells):
        opened_at = lines[-2].number + 1 if len(lines) > 1 else 1
        raise DataError(f"{path} line {opened_at}: a quote is opened and never closed; remove it")
    _check_quotes(path, lines, delimiter, finder)
    return [CsvLine(number, cells + [""] * (width - len(cells))) for number, cells in lines]


def _check_quotes(path: Path, lines: Sequence[CsvLine], delimiter: str, finder: PhotoFinder) -> None:
    """Refuse a cell of several lines that holds other photos' rows, which is what two stray quotes make of them."""
    for line in lines:
        inner_lines = [inner for cell in line.cells if "\n" in cell for inner in cell.split("\n") if delimiter in inner]
        fields = [field.strip() for inner in inner_lines for field in inner.split(delimiter)]
        if any(is_photo_name(field) or (field and finder.find(field)) for field in fields):
            opened_at = line.number - sum(cell.count("\n") for cell in line.cells)
            raise DataError(
                f"{path} line {opened_at}: a quote is opened here and closed on line {line.number}, "
                "which hides the rows between them; remove both"
            )


def _score_delimiter(text: str, delimiter: str) -> tuple[int, int]:
    """Count the lines that a delimiter splits, and how many of those agree on their width.

    `csv.Sniffer` is not used, because a title row misleads it, and so do commas among semicolons.
    """
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    widths = [len(cells) for cells in islice(reader, _SAMPLE_LINES) if len(cells) > 1]
    return len(widths), max(map(widths.count, widths), default=0)


def _find_photo_column(path: Path, lines: Sequence[CsvLine], finder: PhotoFinder) -> int:
    """Find the column that names the photos, from the first lines and a sample of the others."""
    sample = [*lines[: _SAMPLE_LINES // 2], *lines[_SAMPLE_LINES // 2 :: len(lines) // _SAMPLE_LINES + 1]]
    columns = list(zip(*(line.cells for line in sample), strict=True))
    photo_cells = [{cell for cell in set(column) if cell and finder.find(cell)} for column in columns]
    best_count = max(map(len, photo_cells))
    if not best_count:
        raise DataError(
            f"{path}: none of the photos that it names are beside it or in images/; give their folder with --images DIR"
        )

    # Where photos are numbered, a row counter or a severity grade also seems to name some of them.
    def rank(column: int) -> tuple[bool, bool, bool, int]:
        top_cells = [label_key(cell) for cell in columns[column][:_MAX_HEADER_LINES]]
        has_file_names = any(map(is_photo_name, photo_cells[column]))
        has_photo_heading = any(map(_PHOTO_HEADING.fullmatch, top_cells))
        return has_file_names, has_photo_heading, "id" in top_cells, len(photo_cells[column])

    candidates = [column for column, cells in enumerate(photo_cells) if len(cells) >= best_count / 4]
    return max(candidates, key=rank)


def _split_header(lines: list[CsvLine], photo_column: int, finder: PhotoFinder) -> tuple[list[str], list[CsvLine]]:
    """Return the header's cells, which are none if the file has no header, and the lines below it.

    Above the first photo that exists there may be titles, then the header, then rows of missing photos.
    """
    names = [line.cells[photo_column] for line in lines]
    first_photo = next(index for index, name in enumerate(names) if name and finder.find(name))
    values_below = [set(column) for column in zip(*(line.cells for line in lines[first_photo:]), strict=True)]

    def looks_like_data(index: int) -> bool:
        if is_photo_name(names[index]) or re.search(r"\d", names[index]):
            return True
        others = {column: cell for column, cell in enumerate(lines[index].cells) if cell and column != photo_column}
        if not others:
            return False
        return all(cell in values_below[column] or parse_number(cell) is not None for column, cell in others.items())

    def rank(index: int) -> tuple[bool, int, int]:
        filled_cells = sum(map(bool, lines[index].cells))
        return _is_photo_heading(names[index]), filled_cells, index

    candidates = [
        index for index in range(first_photo) if _is_photo_heading(names[index]) or not looks_like_data(index)
    ]
    if not candidates:
        return [], lines
    header_index = max(candidates, key=rank)
    return lines[header_index].cells, lines[header_index + 1 :]


def _is_photo_heading(cell: str) -> bool:
    return label_key(cell) == "id" or bool(_PHOTO_HEADING.fullmatch(label_key(cell)))


def _name_columns(path: Path, header: Sequence[str], body: Sequence[CsvLine]) -> list[str]:
    """Name each column by its heading, or as `column 3` if it has none."""
    header_width = max((column + 1 for column, heading in enumerate(header) if heading), default=0)
    if header_width > 1:  # A single cell is more likely a title than a header.
        for line in body:
            if any(line.cells[header_width:]):
                raise DataError(
                    f"{path} line {line.number}: more cells than the header has; "
                    "name every column, and put quotes around a cell that holds a comma"
                )
    headings = header or [""] * len(body[0].cells)
    names = [heading or f"column {number}" for number, heading in enumerate(headings, 1)]
    keys = [label_key(name) for name in names]
    for name, key in zip(names, keys, strict=True):
        if keys.count(key) > 1:
            raise DataError(f"{path}: two columns are called {name!r}; rename one")
    return names


def _is_comment_or_total(name: str, cells: Sequence[str]) -> bool:
    """Return whether a line whose photo was not found is a comment or a total, and so not a missing photo."""
    if is_photo_name(name):
        return False
    is_lone_sentence = " " in name and sum(map(bool, cells)) == 1
    return not name or is_lone_sentence or bool(_COMMENT_OR_TOTAL.fullmatch(name.casefold()))
