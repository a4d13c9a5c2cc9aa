"""Exports the labelled photos as data sets, and the history as CSV. Both are streamed, so memory use stays flat."""

import csv
import hashlib
import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import tzinfo
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from edge.errors import DataError
from edge.hub.storage.database import HubDatabase
from edge.hub.storage.history import HISTORY_DB, HistoryStore
from edge.hub.storage.labels import LABELS_DB, FarmerLabel, LabelledPhoto, LabelStore
from edge.mqtt.messages import DiagnosisMessage
from edge.system.files import atomic_write

UNSORTED_SUFFIX = ".something-else"
"""Photos that fit none of the model's labels go in a folder with this suffix, beside their crop's data set."""
HISTORY_COLUMNS = (
    "device",
    "id",
    "time",
    "clock",
    "crop",
    "status",
    "labels",
    "confidence",
    "affected",
    "reason",
    "model",
    "source",
    "simulated",
    "farmer_says",
    "name",
    "local_time",
    "model_says",
    "farmer_agrees",
)
MAX_FILE_NAME_PART_BYTES = 100
_BYTE_ORDER_MARK = "\ufeff".encode()
"""This tells Excel that a CSV file is UTF-8."""
_FORMULA_START = re.compile(r"""(\A|[;,\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
"""This also matches after a separator, because a spreadsheet that is set to another separator splits the cell there."""

_AGREEMENT_WORDS = {True: "yes", False: "no", None: ""}


class DatasetFile(NamedTuple):
    path: PurePosixPath
    content: bytes
    time: int
    """When it was last labelled, in seconds since 1970."""


def export_photos(state_dir: Path, out: Path) -> dict[Path, int]:
    """Write the data sets into a new or empty folder, and return each one's folder and number of photos."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise DataError(f"{out}: already holds files, whose labels may be out of date; name a new folder")
    counts: Counter[Path] = Counter()
    with closing(HubDatabase(state_dir, LABELS_DB, guest=True)) as database:
        for relative_path, content, labelled_at in iter_dataset_files(LabelStore(database)):
            path = out / relative_path
            _make_folder(path.parent)
            path.write_bytes(content)
            os.utime(path, (labelled_at, labelled_at))
            _give_to_sudo_user(path)
            if path.suffix == ".jpg":
                counts[out / relative_path.parts[0]] += 1
    if not counts:
        raise DataError("no photo is labelled yet; answer 'Is this right?' under some pictures on the page")
    return counts


def export_history(state_dir: Path, out: Path, device: str | None = None, zone: tzinfo | None = None) -> None:
    """Write the diagnoses of one device, or of all, into a new CSV file. `zone` is as in `iter_history_csv`."""
    if out.exists():
        raise DataError(f"{out}: already exists; name a new file")
    with (
        closing(HubDatabase(state_dir, HISTORY_DB, guest=True)) as history_database,
        closing(HubDatabase(state_dir, LABELS_DB, guest=True)) as labels_database,
    ):
        history = HistoryStore(history_database)
        if device is not None and not history.list_diagnoses(device, 1):
            raise DataError(f"the hub has no history of {device!r}; give the name that its config has as `device`")
        _make_folder(out.parent)
        with atomic_write(out) as draft, draft.open("wb") as file:
            file.writelines(iter_history_csv(history, LabelStore(labels_database), device, zone))
            _give_to_sudo_user(draft)


def iter_history_csv(
    history: HistoryStore, labels: LabelStore, device: str | None = None, zone: tzinfo | None = None
) -> Iterator[bytes]:
    """Yield the CSV file of one device's history, or of all, in chunks.

    The column `local_time` is in `zone`, or in this computer's time zone if that is None.
    """
    label_by_id = {(name, subject): label for name, subject, label in labels}
    titles = {name: snapshot.health.name for name, snapshot in history.load_snapshots().items() if snapshot.health}
    yield _BYTE_ORDER_MARK + _encode_csv([HISTORY_COLUMNS])
    for batch in history.iter_diagnosis_batches(device):
        yield _encode_csv(
            _make_history_row(name, titles.get(name) or name, diagnosis, label_by_id.get((name, diagnosis.id)), zone)
            for name, diagnosis in batch
        )


def iter_dataset_files(labels: LabelStore) -> Iterator[DatasetFile]:
    """Yield each file in the exported data sets, of which there is one for each crop."""
    photos_by_crop: dict[str, list[LabelledPhoto]] = defaultdict(list)
    for photo in labels:
        photos_by_crop[_make_safe_name(photo.label.crop).lower()].append(photo)
    for crop, photos in photos_by_crop.items():
        yield from _iter_crop_files(labels, crop, photos)


def escape_formulas(cell: str | None) -> str:
    """Put an apostrophe before anything in a cell that a spreadsheet would run as a formula."""
    return _FORMULA_START.sub(r"\1'", cell.replace("\0", "")) if cell else ""


def _iter_crop_files(store: LabelStore, crop: str, photos: list[LabelledPhoto]) -> Iterator[DatasetFile]:
    """Yield one crop's data set: a folder for each class, or images and a table if any of its models is multi-label."""
    labels = [photo.label for photo in photos]
    multi_label = any(label.multi_label for label in labels)
    # A healthy photo from a model that has no healthy label takes the one that another model of the crop has.
    healthy_labels = next((label.labels for label in labels if label.answer == "healthy" and label.labels), ())
    columns = list(dict.fromkeys(_make_safe_name(name) for label in labels for name in label.model_labels))
    table_rows = []
    for device, subject, label in photos:
        jpeg = store.get_photo(device, subject)
        if not jpeg:
            continue
        file_name = _make_photo_name(device, subject)
        classes = [_make_safe_name(name) for name in label.labels or healthy_labels]
        if label.answer == "other":
            yield DatasetFile(PurePosixPath(crop + UNSORTED_SUFFIX, file_name), jpeg, label.time)
        elif multi_label:
            table_rows.append([file_name, *(int(column in classes) for column in columns)])
            yield DatasetFile(PurePosixPath(crop, "images", file_name), jpeg, label.time)
        else:
            yield DatasetFile(PurePosixPath(crop, classes[0] if classes else "healthy", file_name), jpeg, label.time)
    if table_rows:
        table = _encode_csv([["image", *columns], *table_rows])
        yield DatasetFile(PurePosixPath(crop, "labels.csv"), table, max(label.time for label in labels))


def _make_history_row(
    device: str, title: str, diagnosis: DiagnosisMessage, label: FarmerLabel | None, zone: tzinfo | None
) -> tuple[object, ...]:
    """Return the cells of one diagnosis, in the order of HISTORY_COLUMNS."""
    return (
        escape_formulas(device),
        diagnosis.id,
        diagnosis.time.isoformat(),
        diagnosis.clock,
        escape_formulas(diagnosis.crop),
        diagnosis.status,
        escape_formulas(";".join(diagnosis.labels)),
        diagnosis.confidence,
        diagnosis.affected,
        escape_formulas(diagnosis.reason),
        escape_formulas(diagnosis.model),
        escape_formulas(diagnosis.source),
        int(diagnosis.simulated),
        escape_formulas(_describe_label(label) if label else None),
        escape_formulas(title),
        diagnosis.time.astimezone(zone).replace(tzinfo=None).isoformat(" ", "seconds"),
        escape_formulas(";".join(diagnosis.labels) or diagnosis.status),
        _AGREEMENT_WORDS[label.agrees_with(diagnosis) if label else None],
    )


def _describe_label(label: FarmerLabel) -> str:
    if label.answer == "diseased":
        return ";".join(label.labels)
    return "healthy" if label.answer == "healthy" else "something else"


def _encode_csv(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _make_safe_name(text: str) -> str:
    """Make text safe as a file name and as a CSV heading. Training reads `_` as a space, so most labels survive."""
    name = re.sub(r"[^\w()'&-]+", "_", text).strip("_-'")
    return name.encode()[:MAX_FILE_NAME_PART_BYTES].decode(errors="ignore") or "unnamed"


def _make_photo_name(device: str, subject: str) -> str:
    """The digest keeps two photos apart when their safe names are the same."""
    digest = hashlib.sha256(f"{device}/{subject}".encode()).hexdigest()[:8]
    return f"{_make_safe_name(device)}_{_make_safe_name(subject.removesuffix('.jpg'))}_{digest}.jpg"


def _make_folder(folder: Path) -> None:
    """Create a folder and its missing parents, and give each new one to the user who ran sudo."""
    if not folder.exists():
        _make_folder(folder.parent)
        folder.mkdir()
        _give_to_sudo_user(folder)


def _give_to_sudo_user(path: Path) -> None:
    """Under sudo, make the user who ran the command the owner of `path`."""
    user_id = os.environ.get("SUDO_UID", "")
    group_id = os.environ.get("SUDO_GID", "")
    if os.geteuid() == 0 and user_id.isdecimal() and group_id.isdecimal():
        with suppress(PermissionError):  # The FAT file system of a USB stick has no owners.
            os.chown(path, int(user_id), int(group_id), follow_symlinks=False)
