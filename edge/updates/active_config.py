"""Choosing the model and the settings to run with, from the owner's config and the installed updates."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from edge.config.device import DeviceConfig
from edge.config.models import BUNDLED_MODELS_DIR, bundled_names
from edge.errors import LeafedgeError
from edge.updates.contents import SHIPPABLE_KEYS, read_shipped_settings, validate_yaml_content
from edge.updates.smoke_test import check_model_runs
from edge.updates.store import InstalledUpdate, UpdateStore
from edge.vision.model_file import ModelFile, load_model

log = logging.getLogger(__name__)


class ActiveConfig:
    """The config and the model in use: the owner's, with the installed updates applied and damaged files passed over.

    `config` and `model` are replaced only when their values change, so that a caller can compare them by identity.
    """

    def __init__(self, config: DeviceConfig, store: UpdateStore) -> None:
        self.config = config
        self.model: ModelFile | None = None
        self.faults: dict[str, str] = {}
        self.damaged: set[str] = set()
        """The SHA-256 of each shipped file that cannot be used."""
        self._owner_config = config
        self._store = store
        self._uses_configured_model = False
        self._failed_model_stat: tuple[int, ...] | None = None
        configured = {
            key: msgspec.json.encode(getattr(config, key), enc_hook=str).decode()
            for key in (*SHIPPABLE_KEYS, "model", "advice")
        }
        store.ledger = store.ledger.with_config(configured)
        self.select_model()
        self.apply_settings()

    def select_model(self, tested_sha256: str | None = None) -> None:
        """Use the first model that runs: the shipped ones, newest first, then the configured one, then its backup.

        `tested_sha256` names a model that has just passed its smoke test, and need not be run again.
        """
        problems = []
        self._uses_configured_model = False
        self._failed_model_stat = None
        for update in reversed(self._store.ledger.list_installed("model")):
            try:
                model = self._load_stored_model(update.sha256, tested_sha256)
            except LeafedgeError as error:
                self.damaged.add(update.sha256)
                problems.append(f"The shipped model cannot be used ({error})")
            else:
                self.damaged.discard(update.sha256)
                self._set_model(model, problems)
                return

        stat = self._stat_configured_model()
        try:
            model = load_model(self._owner_config.model)
            check_model_runs(model)
        except (LeafedgeError, OSError) as error:
            self._failed_model_stat = stat
            problems.append(f"The configured model cannot be used ({error})")
        else:
            self._uses_configured_model = True
            self._set_model(model, problems)
            return

        backup = None
        if last_good := self._store.ledger.last_good:
            with suppress(LeafedgeError):
                backup = self._load_stored_model(last_good, tested_sha256)
        self._set_model(backup, problems, is_backup=True)

    def apply_settings(self) -> None:
        """Apply shipped settings and advice to the owner's config, oldest first, so that the newest wins each key."""
        config = self._owner_config
        self.faults.pop("settings", None)
        for update in self._store.ledger.installed:
            if update.slot == "model":
                continue
            try:
                values = self._read_values(update, config)
            except LeafedgeError as error:
                self.damaged.add(update.sha256)
                self._set_fault(
                    "settings", f"The shipped {update.slot} cannot be used ({error}), so the config's own apply."
                )
            else:
                self.damaged.discard(update.sha256)
                config = replace(config, **{key: value for key, value in values.items() if key in update.keys})
        if config != self.config:
            self.config = config

    def has_failed_model_changed(self) -> bool:
        """Return whether the configured model failed to run, and its file has been written to since."""
        return self._failed_model_stat is not None and self._stat_configured_model() != self._failed_model_stat

    def back_up_configured_model(self) -> None:
        """Keep a copy of the configured model while it is in use, in case its file is damaged. Raises `OSError`."""
        if self.model and self._uses_configured_model and not self._store.has_newer_format:
            sha256 = self._store.add("model", self.model.to_bytes())
            self._store.save_ledger(replace(self._store.ledger, last_good=sha256))

    def _read_values(self, update: InstalledUpdate, base: DeviceConfig) -> dict[str, Any]:
        """Return the config values that installed settings or advice give."""
        path = self._store.locate(update.slot, update.sha256)
        content = self._store.read(update.slot, update.sha256)
        if update.slot == "advice":
            validate_yaml_content("advice", path, content)
            return {"advice": path}
        return read_shipped_settings(path, content, base)

    def _load_stored_model(self, sha256: str, tested_sha256: str | None) -> ModelFile:
        model = ModelFile.from_bytes(self._store.read("model", sha256))
        if sha256 != tested_sha256:
            check_model_runs(model)
        return model

    def _set_model(self, model: ModelFile | None, problems: list[str], *, is_backup: bool = False) -> None:
        if model != self.model:
            self.model = model
        if not problems:
            self.faults.pop("model", None)
        elif model:
            name = f"the last good copy of {model.card.name}" if is_backup else model.card.name
            self._set_fault("model", f"{problems[0]}, so {name} stands in.")
        else:
            self._set_fault("model", f"{problems[0]}, so nothing is diagnosed until it is mended or one is shipped.")

    def _set_fault(self, part: str, message: str) -> None:
        if self.faults.get(part) != message:
            log.warning("%s", message)
        self.faults[part] = message

    def _stat_configured_model(self) -> tuple[int, ...]:
        """Return numbers that change whenever the configured model's file is written to or replaced."""
        name = self._owner_config.model
        try:
            path = BUNDLED_MODELS_DIR / f"{name.lower()}.tflite" if name.lower() in bundled_names() else Path(name)
            status = path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_ctime_ns
