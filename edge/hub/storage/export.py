"""The hub's labelled photos as data sets, and its history as CSV. Both come in pieces, so memory stays flat."""

import csv
import hashlib
import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path, PurePosixPath

from edge.errors import DataError
from edge.hub.storage.database import Database
from edge.hub.storage.history import HISTORY, History
from edge.hub.storage.labels import LABELS, Label, Labels
from edge.system.files import atomic_write

OTHER = "something-else"
COLUMNS = (
    *("device", "id", "time", "clock", "crop", "status", "labels", "confidence", "affected", "reason"),
    *("model", "source", "simulated", "farmer_says"),
)
_FORMULA = re.compile(r"""(\A|[;,\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
"""Also after a separator, because a spreadsheet set to another one splits the cell there."""


def history_csv(history: History, labels: Labels, device: str | None = None) -> Iterator[bytes]:
    said = {(name, subject): _in_words(label) for name, subject, label in labels}
    yield "\ufeff".encode() + _csv([COLUMNS])  # The mark tells Excel that this is UTF-8.
    for batch in history.everything(device):
        yield _csv(
            (
                *(_as_text(name), one.id, one.time.isoformat(), one.clock, _as_text(one.crop), one.status),
                *(_as_text(";".join(one.labels)), one.confidence, one.affected, _as_text(one.reason)),
                *(_as_text(one.model), _as_text(one.source), int(one.simulated), _as_text(said.get((name, one.id)))),
            )
            for name, one in batch
        )


def dataset_files(labels: Labels) -> Iterator[tuple[PurePosixPath, bytes]]:
    """A data set for each crop. "Something else" is no label of the model, so those photos lie beside the sets."""
    crops: dict[str, list[tuple[str, str, Label]]] = defaultdict(list)
    for device, subject, label in labels:
        crops[_safe_name(label.crop).lower()].append((device, subject, label))
    for crop, photos in crops.items():
        multi_label = any(label.multi_label for *_, label in photos)
        # Photos labelled under a model with no healthy label take the one that another model of the crop has.
        healthy = next((one.labels for *_, one in photos if one.answer == "healthy" and one.labels), ())
        rows = {}
        for device, subject, label in photos:
            if not (jpeg := labels.photo(device, subject)):
                continue
            name = _photo_name(device, subject)
            found = [_safe_name(one) for one in label.labels or healthy]
            if label.answer == "other":
                yield PurePosixPath(f"{crop}.{OTHER}", name), jpeg
            elif multi_label:
                rows[name] = found
                yield PurePosixPath(crop, "images", name), jpeg
            else:
                yield PurePosixPath(crop, found[0] if found else "healthy", name), jpeg
        if rows:
            columns = list(dict.fromkeys(_safe_name(one) for *_, label in photos for one in label.known))
            table = [[name, *(int(column in found) for column in columns)] for name, found in rows.items()]
            yield PurePosixPath(crop, "labels.csv"), _csv([["image", *columns], *table])


def export_photos(state_dir: Path, out: Path) -> dict[Path, int]:
    """Write the data sets into a new or empty folder, and return each one's folder and number of photos."""
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise DataError(f"{out}: already holds files, whose labels may be out of date; name a new folder")
    counts: Counter[Path] = Counter()
    with closing(Database(state_dir, LABELS, guest=True)) as database:
        for path, content in dataset_files(Labels(database)):
            _make_folder((out / path).parent)
            (out / path).write_bytes(content)
            _hand_over(out / path)
            counts[out / path.parts[0]] += path.suffix == ".jpg"
    if not counts:
        raise DataError("no photo is labelled yet; answer 'Is this right?' under some pictures on the page")
    return counts


def export_history(state_dir: Path, out: Path, device: str | None = None) -> None:
    if out.exists():
        raise DataError(f"{out}: already exists; name a new file")
    with (
        closing(Database(state_dir, HISTORY, guest=True)) as diagnoses,
        closing(Database(state_dir, LABELS, guest=True)) as labels,
    ):
        history = History(diagnoses)
        if device is not None and not history.readings(device, 1):
            raise DataError(f"the hub has no history of {device!r}; give the name that its config has as `device`")
        _make_folder(out.parent)
        with atomic_write(out) as draft, draft.open("wb") as file:
            file.writelines(history_csv(history, Labels(labels), device))
            _hand_over(draft)


def _in_words(label: Label) -> str:
    return {"healthy": "healthy", "other": "something else"}.get(label.answer) or ";".join(label.labels)


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _as_text(cell: str | None) -> str:
    """An apostrophe before anything that a spreadsheet would run as a formula."""
    return _FORMULA.sub(r"\1'", cell.replace("\0", "")) if cell else ""


def _safe_name(text: str) -> str:
    """Safe as a folder and as a CSV heading. Training reads `_` as a space, so most labels are unchanged."""
    name = re.sub(r"[^\w()'&-]+", "_", text).strip("_-'")
    return name.encode()[:100].decode(errors="ignore") or "unnamed"


def _photo_name(device: str, subject: str) -> str:
    digest = hashlib.sha256(f"{device}/{subject}".encode()).hexdigest()[:8]
    return f"{_safe_name(device)}_{_safe_name(subject.removesuffix('.jpg'))}_{digest}.jpg"


def _make_folder(folder: Path) -> None:
    if not folder.exists():
        _make_folder(folder.parent)
        folder.mkdir()
        _hand_over(folder)


def _hand_over(path: Path) -> None:
    """Under sudo, what is written belongs to whoever asked for it."""
    user, group = os.environ.get("SUDO_UID", ""), os.environ.get("SUDO_GID", "")
    if os.geteuid() == 0 and user.isdecimal() and group.isdecimal():
        try:
            os.chown(path, int(user), int(group), follow_symlinks=False)
        except PermissionError:  # A USB stick's FAT has no owners.
            return
