"""The `updates` folder under state_dir: the ledger, and content named by its digest.

Content is written first and counts only once the ledger names it, so replacing the ledger is the atomic swap.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.system.files import atomic_write
from edge.updates.download import PART
from edge.updates.ledger import FORMAT, Ledger
from edge.updates.protocol import Slot, UpdateError, digest

_LEDGERS = ("ledger.json", "ledger.spare.json")
"""Two copies, since a device that lost its ledger would take an old update again."""
_DAMAGED = "ledger.damaged"
_SUFFIXES: dict[Slot, str] = {"model": ".tflite", "settings": ".yaml", "advice": ".yaml"}


class _Format(msgspec.Struct):
    format: int


class Store:
    """Opening one writes nothing, and never raises."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ledger = Ledger()
        self.fault: str | None = None
        self.foreign = False
        """Written by a newer leafedge, and so left alone."""
        self._saved: Ledger | None = None
        self._lost = False
        self._load()
        self.interrupted = any(path.suffix == PART or self.ledger.trials for path in self._strays())

    def path(self, slot: Slot, sha256: str) -> Path:
        return self.folder / f"{slot}-{sha256}{_SUFFIXES[slot]}"

    def read(self, slot: Slot, sha256: str) -> bytes:
        try:
            content = self.path(slot, sha256).read_bytes()
        except OSError as error:
            raise UpdateError(f"its file cannot be read: {error.strerror}") from None
        if digest(content) != sha256:
            raise UpdateError("its file is damaged")
        return content

    def holds(self, slot: Slot, sha256: str) -> bool:
        with suppress(UpdateError):
            self.read(slot, sha256)
            return True
        return False

    def save(self, ledger: Ledger) -> None:
        """Raises `OSError`, and then nothing has changed."""
        if self.foreign or ledger == self._saved:
            return
        main, spare = (self.folder / name for name in _LEDGERS)
        if self._lost:
            with suppress(FileNotFoundError):
                main.replace(self.folder / _DAMAGED)
            self._lost = False
        write(main, msgspec.json.encode(ledger))
        self.ledger = self._saved = ledger
        with suppress(OSError):
            write(spare, msgspec.json.encode(ledger))

    def sweep(self, sparing: Iterable[Path]) -> None:
        """Delete what the ledger does not name, unless the one on the disk might."""
        if self.ledger != self._saved:
            return
        stems = {path.stem for path in sparing}
        for path in self._strays():
            if path.stem not in stems:
                with suppress(OSError):
                    path.unlink()

    def _strays(self) -> set[Path]:
        named = {self.path(kept.slot, kept.sha256) for kept in self.ledger.kept}
        named |= {self.folder / name for name in (*_LEDGERS, _DAMAGED)}
        if self.ledger.last_good:
            named.add(self.path("model", self.ledger.last_good))
        with suppress(OSError):
            return set(self.folder.iterdir()) - named
        return set()

    def _load(self) -> None:
        for name in _LEDGERS:
            try:
                text = (self.folder / name).read_bytes()
                if (found := msgspec.json.decode(text, type=_Format).format) > FORMAT:
                    self.foreign = True
                    self.fault = f"The record of updates has format {found}, so none is used; upgrade leafedge."
                    return
                self.ledger = msgspec.json.decode(text, type=Ledger)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except (OSError, msgspec.DecodeError, UnicodeError, RecursionError):
                self._lost = True
            else:
                self._saved = self.ledger if name == _LEDGERS[0] else None
                return
        if self._lost:
            self.fault = "The record of updates was damaged, so whatever the broker still holds is fetched again."


def write(path: Path, content: bytes) -> None:
    with atomic_write(path) as draft:
        draft.write_bytes(content)
