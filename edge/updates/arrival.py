"""One accepted update on its way in: fetched, then tried if it is a model."""

from pathlib import Path

from msgspec.structs import replace

from edge.updates.contents import check_text
from edge.updates.download import Download
from edge.updates.protocol import MAX_BYTES, Update, UpdateError
from edge.updates.report import UpdateOutcome
from edge.updates.store import Store
from edge.updates.trial import Trial

_MOST_TRIALS = 3


class Arrival:
    """Raises a `LeafedgeError` if the update must be refused, and `OSError` if it may work later."""

    def __init__(self, update: Update, store: Store) -> None:
        manifest = update.manifest
        if manifest.size > MAX_BYTES[manifest.slot]:
            raise UpdateError(f"it has {manifest.size} bytes, and the limit is {MAX_BYTES[manifest.slot]}")
        if store.ledger.trials.count(update.id) >= _MOST_TRIALS:
            raise UpdateError(f"the daemon ended during each of {_MOST_TRIALS} trials; it may need too much memory")
        self.update, self._store = update, store
        self.path = store.path(manifest.slot, manifest.sha256)
        self._download = None if store.holds(manifest.slot, manifest.sha256) else Download(update, self.path)
        self._trial: Trial | None = None

    @property
    def topics(self) -> frozenset[str]:
        return self._download.topics if self._download else frozenset()

    @property
    def progress(self) -> UpdateOutcome:
        if self._download and not self._trial:
            return UpdateOutcome.of(
                self.update, "downloading", f"{self._download.done} of {self.update.manifest.chunks}"
            )
        return UpdateOutcome.of(self.update, "trying")

    def receive(self, topic: str, payload: bytes) -> None:
        if self._download:
            self._download.receive(topic, payload)

    def advance(self) -> tuple[str, ...] | None:
        """Once it is fit to install, the keys of the config that it stands in for."""
        if self._download and not self._download.advance():
            return None
        file, slot = self._download.part if self._download else self.path, self.update.manifest.slot
        keys = self._try_model(file) if slot == "model" else check_text(slot, Path(slot), file.read_bytes())
        if keys is not None:
            file.replace(self.path)
        return keys

    def close(self) -> None:
        for step in (self._download, self._trial):
            if step:
                step.close()

    def _try_model(self, file: Path) -> tuple[str, ...] | None:
        if not self._trial:
            ledger = self._store.ledger
            self._store.save(replace(ledger, trials=(*ledger.trials, self.update.id)[-_MOST_TRIALS:]))
            self._trial = Trial(file)
        return ("model",) if self._trial.passed() else None
