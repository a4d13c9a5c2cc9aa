"""The `updates` folder under state_dir: a ledger of what is installed, and the content, named by its SHA-256.

Content is written first, and counts only once the ledger names it. So replacing the ledger is the atomic swap.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from edge.mqtt.health import Digest, Slot, UpdateOutcome, Version
from edge.system.files import atomic_write
from edge.system.versioned import NewerFormatError, decode_versioned
from edge.updates.protocol import Manifest, UpdateError, compute_sha256

LEDGER_FORMAT = 1
PARTIAL_SUFFIX = ".part"
"""Marks content that is still being downloaded or tested."""
MAX_REMEMBERED_ROLLBACKS = 16
_LEDGER = "ledger.json"
_SPARE_LEDGER = "ledger.spare.json"
"""A second copy, since a device that lost its ledger would install an old update again."""
_DAMAGED_LEDGER = "ledger.damaged"
_SUFFIXES: dict[Slot, str] = {"model": ".tflite", "settings": ".yaml", "advice": ".yaml"}


class InstalledUpdate(msgspec.Struct, frozen=True, kw_only=True):
    """A model, settings file or advice file that was shipped and installed."""

    slot: Slot
    target: str
    version: Version
    sha256: Digest
    keys: tuple[str, ...]
    """The keys of the device's config that it overrides."""


class Ledger(msgspec.Struct, frozen=True, kw_only=True):
    """A device's record of updates. The `with_` methods return a changed copy, and touch no file."""

    format: Literal[1] = 1
    installed: tuple[InstalledUpdate, ...] = msgspec.field(default=(), name="kept")
    """Oldest first: up to two models, one advice file, and the settings for this device and for the fleet."""
    outcomes: tuple[UpdateOutcome, ...] = ()
    """The last outcome for each target and slot. An update whose version is not higher is a replay."""
    rolled_back: tuple[tuple[Digest, Version], ...] = msgspec.field(default=(), name="undone")
    """Each undone model, with its rollback's version. The broker may still hold the model under the other target."""
    configured: dict[str, str] = {}
    """The values, as JSON, that the owner's config had at the last start. Comparing them shows the owner's edits."""
    last_good: Digest | None = None
    """The backup copy of the configured model."""
    unfinished_tests: tuple[str, ...] = msgspec.field(default=(), name="trials")
    """The update's id for each smoke test that began and never ended."""

    @property
    def newest_model(self) -> InstalledUpdate | None:
        models = self.list_installed("model")
        return models[-1] if models else None

    def list_installed(self, slot: Slot) -> list[InstalledUpdate]:
        return [update for update in self.installed if update.slot == slot]

    def find_outcome(self, target: str, slot: Slot) -> UpdateOutcome | None:
        return next((outcome for outcome in self.outcomes if (outcome.target, outcome.slot) == (target, slot)), None)

    def find_skip_reason(self, manifest: Manifest) -> str | None:
        """Return why an update is not needed, if a later one for the other target (device or fleet) supersedes it."""
        if manifest.is_rollback or manifest.slot == "settings":
            return None
        if any(sha256 == manifest.sha256 and version > manifest.version for sha256, version in self.rolled_back):
            return "it has been rolled back"
        if any(update.version > manifest.version for update in self.list_installed(manifest.slot)):
            return "a newer one is in use"
        return None

    def with_outcome(self, outcome: UpdateOutcome) -> "Ledger":
        previous = self.find_outcome(outcome.target, outcome.slot)
        others = [other for other in self.outcomes if other is not previous]
        unfinished_tests = () if outcome.slot == "model" else self.unfinished_tests
        return replace(self, outcomes=(*others, outcome), unfinished_tests=unfinished_tests)

    def with_installed(self, manifest: Manifest, keys: tuple[str, ...], damaged: set[str]) -> "Ledger":
        """Add an update that overrides the config's `keys`, and drop those that it replaces.

        A model keeps the newest undamaged model before it, to fall back on. Settings keep those for the other target.
        """
        slot = manifest.slot
        new = InstalledUpdate(
            slot=slot, target=manifest.target, version=manifest.version, sha256=manifest.sha256, keys=keys
        )
        if any(replace(update, keys=keys) == new for update in self.installed):
            return self  # It was only fetched again to repair its file.
        remaining = [update for update in self.installed if update.slot != slot]
        if slot == "model":
            fallbacks = [update for update in self.list_installed(slot) if update.sha256 not in {new.sha256, *damaged}]
            remaining += fallbacks[-1:]
        elif slot == "settings":
            remaining += [update for update in self.list_installed(slot) if update.target != new.target]
        return replace(self, installed=tuple(sorted([*remaining, new], key=lambda update: update.version)))

    def with_rollback(self, rollback: Manifest) -> "Ledger":
        """Drop the models that a rollback names, unless they were shipped again after it."""
        remaining = [
            update
            for update in self.installed
            if update.sha256 not in rollback.undoes or update.version > rollback.version
        ]
        rolled_back = self.rolled_back + tuple((sha256, rollback.version) for sha256 in rollback.undoes)
        return replace(self, installed=tuple(remaining), rolled_back=rolled_back[-MAX_REMEMBERED_ROLLBACKS:])

    def with_config(self, configured: dict[str, str]) -> "Ledger":
        """Record the owner's config. Updates stop overriding any key that the owner has edited since the last start.

        A key that was not recorded then is new in this release of leafedge, and does not count as edited.
        """
        edited = {key for key, value in self.configured.items() if configured.get(key) != value}
        remaining = []
        for update in self.installed:
            if keys := tuple(key for key in update.keys if key not in edited):
                remaining.append(replace(update, keys=keys))
        return replace(self, configured=configured, installed=tuple(remaining))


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

    def locate(self, slot: Slot, sha256: str) -> Path:
        return self.folder / f"{slot}-{sha256}{_SUFFIXES[slot]}"

    def read(self, slot: Slot, sha256: str) -> bytes:
        """Return stored content. Raises `UpdateError` if it cannot be read or does not match its hash."""
        try:
            content = self.locate(slot, sha256).read_bytes()
        except OSError as error:
            raise UpdateError(f"its file cannot be read: {error.strerror}") from None
        if compute_sha256(content) != sha256:
            raise UpdateError("its file is damaged")
        return content

    def contains(self, slot: Slot, sha256: str) -> bool:
        """Return whether the content is stored and undamaged."""
        try:
            self.read(slot, sha256)
        except UpdateError:
            return False
        return True

    def add(self, slot: Slot, content: bytes) -> str:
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
                self.ledger = decode_versioned((self.folder / name).read_bytes(), Ledger, newest=LEDGER_FORMAT)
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
