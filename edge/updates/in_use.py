"""Choosing the model and the settings to run with, from the owner's config and what has been shipped."""

import logging
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edge.config.device import DeviceConfig
from edge.errors import LeafedgeError
from edge.updates.contents import SHIPPABLE, check_text, read_settings
from edge.updates.protocol import digest
from edge.updates.store import Store, write
from edge.updates.trial import try_model
from edge.vision.model_file import BUNDLED, ModelFile, bundled_names, load_model

log = logging.getLogger(__name__)


class InUse:
    def __init__(self, config: DeviceConfig, store: Store) -> None:
        self.config = self._own = config
        self.model: ModelFile | None = None
        self.faults: dict[str, str] = {}
        self.damaged: set[str] = set()
        """The digests of shipped files that cannot be used."""
        self._store = store
        self._is_own = False
        self._failed_file: tuple[int, ...] | None = None
        values = {key: getattr(config, key) for key in (*SHIPPABLE, "model", "advice")}
        store.ledger = store.ledger.with_config(
            {key: msgspec.json.encode(value, enc_hook=str).decode() for key, value in values.items()}
        )
        self.choose_model()
        self.choose_settings()

    def choose_model(self, tried: str | None = None) -> None:
        """The first that works of: the shipped ones, the configured one, and the copy of that.

        `tried` is the digest of one that has just passed its trial.
        """
        problems = []
        self._is_own, self._failed_file = False, None
        for kept in reversed(self._store.ledger.in_slot("model")):
            try:
                model = self._stored_model(kept.sha256, tried)
            except LeafedgeError as error:
                self.damaged.add(kept.sha256)
                problems.append(f"The shipped model cannot be used ({error})")
            else:
                self.damaged.discard(kept.sha256)
                return self._use(model, problems)
        stamp = self._stamp()
        try:
            model = load_model(self._own.model)
            try_model(model)
        except (LeafedgeError, OSError) as error:
            self._failed_file = stamp
            problems.append(f"The configured model cannot be used ({error})")
        else:
            self._is_own = True
            return self._use(model, problems)
        with suppress(LeafedgeError):
            if last_good := self._store.ledger.last_good:
                return self._use(self._stored_model(last_good, tried), problems, "the last good copy of ")
        return self._use(None, problems)

    def choose_settings(self) -> None:
        """Lay what was shipped over the owner's config, oldest first, so that the newest wins each key."""
        config = self._own
        self.faults.pop("settings", None)
        for kept in self._store.ledger.kept:
            if kept.slot == "model":
                continue
            path = self._store.path(kept.slot, kept.sha256)
            try:
                content = self._store.read(kept.slot, kept.sha256)
                if kept.slot == "advice":
                    check_text("advice", path, content)
                values = {"advice": path} if kept.slot == "advice" else read_settings(path, content, config)
            except LeafedgeError as error:
                self.damaged.add(kept.sha256)
                self._fault("settings", f"The shipped {kept.slot} cannot be used ({error}), so the config's own apply.")
            else:
                self.damaged.discard(kept.sha256)
                config = replace(config, **{key: value for key, value in values.items() if key in kept.keys})
        if config != self.config:
            self.config = config

    def is_mended(self) -> bool:
        """Whether the configured model has been written to since it failed."""
        return self._failed_file is not None and self._stamp() != self._failed_file

    def keep_copy(self) -> None:
        """Save the configured model against the day that it is damaged, if that is not yet done. Raises `OSError`."""
        if self.model and self._is_own and not self._store.foreign:
            content = self.model.to_bytes()
            sha256 = digest(content)
            if not self._store.holds("model", sha256):
                write(self._store.path("model", sha256), content)
            self._store.save(replace(self._store.ledger, last_good=sha256))

    def _stored_model(self, sha256: str, tried: str | None) -> ModelFile:
        model = ModelFile.from_bytes(self._store.read("model", sha256))
        if sha256 != tried:
            try_model(model)
        return model

    def _use(self, model: ModelFile | None, problems: list[str], copy: str = "") -> None:
        if model != self.model:
            self.model = model
        if not problems:
            self.faults.pop("model", None)
        elif model:
            self._fault("model", f"{problems[0]}, so {copy}{model.card.name} stands in.")
        else:
            self._fault("model", f"{problems[0]}, so nothing is diagnosed until it is mended or one is shipped.")

    def _fault(self, key: str, sentence: str) -> None:
        if self.faults.get(key) != sentence:
            log.warning("%s", sentence)
        self.faults[key] = sentence

    def _stamp(self) -> tuple[int, ...]:
        name = self._own.model
        with suppress(OSError):
            status = (BUNDLED / f"{name.lower()}.tflite" if name.lower() in bundled_names() else Path(name)).stat()
            return status.st_ino, status.st_size, status.st_ctime_ns
        return ()
