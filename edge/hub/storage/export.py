"""Exports the photos for training, and the history as CSV. Both are streamed, so memory use stays flat."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from edge.errors import DataError
from edge.hub.errors import StorageError
from edge.hub.storage.database import DatabaseSpec, HubDatabase
from edge.hub.storage.datasets import encode_csv, iter_dataset_files
from edge.hub.storage.history import HISTORY_DB, HistoryStore
from edge.hub.storage.labels import LABELS_DB, FarmerLabel, LabelStore
from edge.hub.storage.pool import POOL_DB, PoolStore
from edge.hub.storage.subjects import make_key
from edge.mqtt.messages import DiagnosisMessage
from edge.system.files import atomic_write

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
    "taken",
)
_BYTE_ORDER_MARK = "\ufeff".encode()
"""This tells Excel that a CSV file is UTF-8."""
_FORMULA_START = re.compile(r"""(\A|[;,\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
"""This also matches after a separator, because a spreadsheet that is set to another separator splits the cell there."""

_AGREEMENT_WORDS = {True: "yes", False: "no", None: ""}


class PhotoExport(NamedTuple):
    counts: dict[Path, int]
    """The number of photos in each folder that was written."""
    notes: list[str]
    """What was left out."""


def export_photos(state_dir: Path, out: Path) -> PhotoExport:
    """Write each crop's data set and its unlabelled pictures into a new or empty folder."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise DataError(f"{out}: already holds files, whose labels may be out of date; name a new folder")
    counts: Counter[Path] = Counter()
    notes = []
    with ExitStack() as stack:

        def open_database(spec: DatabaseSpec) -> HubDatabase:
            return stack.enter_context(closing(HubDatabase(state_dir, spec, guest=True)))

        labels = LabelStore(open_database(LABELS_DB))
        history = pool = None
        with suppress(StorageError):
            history = HistoryStore(open_database(HISTORY_DB))
        try:
            pool = PoolStore(open_database(POOL_DB))
        except StorageError as error:
            notes.append(f"No unlabelled pictures were exported ({error}).")
        for relative_path, content, file_time in iter_dataset_files(labels, pool, history):
            path = out / relative_path
            _make_folder(path.parent)
            path.write_bytes(content)
            os.utime(path, (file_time, file_time))
            _give_to_sudo_user(path)
            if path.suffix == ".jpg":
                counts[out / relative_path.parts[0]] += 1
        notes += _list_left_out(labels, pool)
    if not counts:
        raise DataError("no photo is labelled yet; open 'Label pictures' on a device's page")
    return PhotoExport(dict(sorted(counts.items())), notes)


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
    label_by_key = {key: photo.label for key, photo in labels.read_all().items()}
    titles = {name: snapshot.health.name for name, snapshot in history.load_snapshots().items() if snapshot.health}
    yield _BYTE_ORDER_MARK + encode_csv([HISTORY_COLUMNS])
    for batch in history.iter_diagnosis_batches(device):
        yield encode_csv(
            _make_history_row(
                name, titles.get(name) or name, diagnosis, label_by_key.get(make_key(name, diagnosis.id)), zone
            )
            for name, diagnosis in batch
        )


def escape_formulas(cell: str | None) -> str:
    """Put an apostrophe before anything in a cell that a spreadsheet would run as a formula."""
    return _FORMULA_START.sub(r"\1'", cell.replace("\0", "")) if cell else ""


def _list_left_out(labels: LabelStore, pool: PoolStore | None) -> list[str]:
    notes = [
        f"Left out the label {_describe_label(label)!r} of {device}'s {subject!r}, as that picture has a newer one."
        for device, subject, label in labels.iter_overruled()
    ]
    if pool:
        for crop in sorted({picture.crop for picture in pool.list_pictures()}):
            if frames := pool.count_left_out(crop):
                notes.append(f"The hub keeps a sample. Frames of {crop!r} that are only on their devices: {frames}.")
    return notes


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
        diagnosis.taken.isoformat() if diagnosis.taken else None,
    )


def _describe_label(label: FarmerLabel) -> str:
    if label.answer == "diseased":
        return ";".join(label.labels)
    return "something else" if label.answer == "other" else label.answer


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
