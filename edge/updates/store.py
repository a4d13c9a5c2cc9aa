"""The `updates` folder under state_dir: a ledger of what is installed, and the content, named by its SHA-256.

Content is written first, and counts only once the ledger names it. So replacing the ledger is the atomic swap.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.system.files import atomic_write
from edge.system.versioned import NewerFormatError
from edge.updates.ledger import Ledger, decode_ledger
from edge.updates.protocol import MODEL_SLOTS, UpdateError, UpdateSlot, compute_sha256

PARTIAL_SUFFIX = ".part"
"""Marks content that is still being downloaded or tested."""
_LEDGER = "ledger.json"
_SPARE_LEDGER = "ledger.spare.json"
"""A second copy, since a device that lost its ledger would install an old update again."""
_DAMAGED_LEDGER = "ledger.damaged"


class UpdateStore:
    """The ledger and the content files on disk. Opening it writes nothing and never raises: see `fault`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ledger = Ledger()
        self.fault: str | None = None
        self.has_newer_format = False
        """Whether a newer leafedge wrote the folder, which is then left alone."""
        self._saved_ledger: Ledger | None = None
        self._found_damaged_ledger = False
        self._load_ledger()
        self.interrupted = self._was_interrupted()
        """Whether the daemon last ended in the middle of an update."""

    def locate(self, slot: UpdateSlot, sha256: str) -> Path:
        """Return the path of some content. A trial is stored as a model, so that promoting it needs no download."""
        return self.folder / (f"model-{sha256}.tflite" if slot in MODEL_SLOTS else f"{slot}-{sha256}.yaml")

    def read(self, slot: UpdateSlot, sha256: str) -> bytes:
        """Return stored content. Raises `UpdateError` if it cannot be read or does not match its hash."""
        try:
            content = self.locate(slot, sha256).read_bytes()
        except OSError as error:
            raise UpdateError(f"its file cannot be read: {error.strerror}") from None
        if compute_sha256(content) != sha256:
            raise UpdateError("its file is damaged")
        return content

    def contains(self, slot: UpdateSlot, sha256: str) -> bool:
        """Return whether the content is stored and undamaged."""
        try:
            self.read(slot, sha256)
        except UpdateError:
            return False
        return True

    def add(self, slot: UpdateSlot, content: bytes) -> str:
        """Store content unless it is there already, and return its SHA-256. Raises `OSError`."""
        sha256 = compute_sha256(content)
        if not self.contains(slot, sha256):
            _write_file(self.locate(slot, sha256), content)
        return sha256

    def save_ledger(self, ledger: Ledger) -> None:
        """Write a ledger and make it the current one. If this raises `OSError`, nothing has changed."""
        if self.has_newer_format or ledger == self._saved_ledger:
            return
        if self._found_damaged_ledger:
            with suppress(FileNotFoundError):
                (self.folder / _LEDGER).replace(self.folder / _DAMAGED_LEDGER)
            self._found_damaged_ledger = False
        encoded = msgspec.json.encode(ledger)
        _write_file(self.folder / _LEDGER, encoded)
        self.ledger = self._saved_ledger = ledger
        with suppress(OSError):
            _write_file(self.folder / _SPARE_LEDGER, encoded)

    def delete_unused(self, *, keep: Iterable[Path]) -> None:
        """Delete the files that the ledger does not name, except those in `keep` and their partial downloads."""
        if self.ledger != self._saved_ledger:  # The ledger on disk may still name them.
            return
        stems = {path.stem for path in keep}
        for path in self._list_unused():
            if path.stem not in stems:
                with suppress(OSError):
                    path.unlink()

    def _was_interrupted(self) -> bool:
        unused = self._list_unused()
        if unused and self.ledger.unfinished_tests:
            return True
        return any(path.suffix == PARTIAL_SUFFIX for path in unused)

    def _list_unused(self) -> set[Path]:
        used = {self.locate(update.slot, update.sha256) for update in self.ledger.installed}
        used |= {self.folder / name for name in (_LEDGER, _SPARE_LEDGER, _DAMAGED_LEDGER)}
        if self.ledger.last_good:
            used.add(self.locate("model", self.ledger.last_good))
        try:
            return set(self.folder.iterdir()) - used
        except OSError:
            return set()

    def _load_ledger(self) -> None:
        for name in (_LEDGER, _SPARE_LEDGER):
            try:
                self.ledger = decode_ledger((self.folder / name).read_bytes())
            except NewerFormatError as error:
                self.has_newer_format = True
                self.fault = f"The record of updates has format {error.found}, so none is used; upgrade leafedge."
                return
            except (FileNotFoundError, NotADirectoryError):
                continue
            except (OSError, ValueError):
                self._found_damaged_ledger = True
            else:
                if name == _LEDGER:  # Otherwise the next save must rewrite the main copy.
                    self._saved_ledger = self.ledger
                return
        if self._found_damaged_ledger:
            self.fault = "The record of updates was damaged, so whatever the broker still holds is fetched again."


def _write_file(path: Path, content: bytes) -> None:
    with atomic_write(path) as draft:
        draft.write_bytes(content)
