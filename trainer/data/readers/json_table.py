"""Reading JSON that holds a record for each photo: Hugging Face's `metadata.jsonl`, and Label Studio's exports."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from edge.errors import DataError
from trainer.data.readers.csv_file import MAX_BYTES, MAX_COLUMNS, CsvFile, CsvLine, build_table
from trainer.data.readers.files import parse_json, read_start, read_text

_START_BYTES = 20_000
_LABEL_STUDIO_START = re.compile(rb'\[\s*\{.*"(annotations|annotation_id)"\s*:', re.DOTALL)

_Record = dict[str, Any]


def is_label_studio_export(path: Path) -> bool:
    return path.suffix.lower() == ".json" and bool(_LABEL_STUDIO_START.match(read_start(path, _START_BYTES)))


def read_json_table(path: Path, images: Path | None) -> CsvFile:
    """Read a record on each line, or one list of records, as a table with a column for each of their keys."""
    text = read_text(path, MAX_BYTES)
    if text.lstrip().startswith("["):
        unit = "record"
        numbered = list(enumerate(parse_json(text, path), 1))
    elif path.suffix.lower() == ".jsonl":
        unit = "line"
        lines = enumerate(text.split("\n"), 1)
        numbered = [(number, parse_json(line, f"{path} line {number}")) for number, line in lines if line.strip()]
    else:
        raise DataError(f"{path}: neither a COCO file nor a list with a record for each photo; give the set's folder")

    records = []
    for number, record in numbered:
        try:
            records += [(number, dict(flat.items())) for flat in _flatten_task(record)]
        except (AttributeError, KeyError, TypeError):
            raise DataError(f"{path} {unit} {number}: not a photo's name and labels; correct or remove it") from None
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    if not keys:
        raise DataError(f"{path}: empty; it needs a record for each photo, with its name and its labels")
    if len(keys) > MAX_COLUMNS or len(keys) * len(records) > MAX_BYTES:
        raise DataError(f"{path}: too many keys ({len(keys):,}); keep only the photos' names and labels")
    body = [CsvLine(number, [_format_cell(record.get(key)) for key in keys]) for number, record in records]
    return build_table(path, [CsvLine(0, keys), *body], images, has_header=True, unit=unit)


def _flatten_task(record: _Record) -> Iterator[_Record]:
    """Turn a task of Label Studio's full export into a record for each annotation, as in its shorter exports.

    Predictions and skipped annotations are no labels. Any other record is passed on as it is.
    """
    if "data" not in record or "annotations" not in record:
        yield record
        return
    annotations = [annotation for annotation in record["annotations"] if not annotation.get("was_cancelled")]
    for annotation in annotations or [{"result": []}]:
        values = defaultdict(list)
        for result in annotation["result"]:
            if "value" in result:  # A relation between two regions has none.
                size = {key: result[key] for key in ("original_width", "original_height") if key in result}
                values[result["from_name"]].append(result["value"] | size)
        yield record["data"] | values | {"annotation_id": annotation.get("id")}


def _format_cell(value: object) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return text.replace("\0", "").encode(errors="replace").decode().strip()
