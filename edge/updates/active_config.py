"""Choosing the model and the settings to run with, from the owner's config and the installed updates."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from edge.advice import read_advice
from edge.advice.overrides import find_unused_entries
from edge.config.device import DeviceConfig
from edge.config.loader import suggest
from edge.config.models import BUNDLED_MODELS_DIR, bundled_names
from edge.errors import ConfigError, LeafedgeError
from edge.updates.contents import read_owner_values, read_shipped_settings, validate_yaml_content
from edge.updates.crops import ModelInfo, is_same_crop
from edge.updates.ledger import InstalledUpdate
from edge.updates.smoke_test import check_model_runs
from edge.updates.store import UpdateStore
from edge.vision.model_file import ModelFile, load_model

log = logging.getLogger(__name__)


def locate_model(name: str) -> Path:
    """Return the file of a model that is given by its bundled name or by its path."""
    return BUNDLED_MODELS_DIR / f"{name.lower()}.tflite" if name.lower() in bundled_names() else Path(name)


class ActiveConfig:
    """The config and the model in use: the owner's, with the installed updates applied and damaged files passed over.

    `config`, `model` and `trial_model` are replaced only when their values change, so that a caller can compare them by
    identity. Raises `ConfigError` if the owner has just edited `model` to one that cannot be used.
    """

    def __init__(self, config: DeviceConfig, store: UpdateStore, config_path: Path | None) -> None:
        self.config = config
        self.model: ModelFile | None = None
        self.trial_model: ModelFile | None = None
        self.faults: dict[str, str] = {}
        self.damaged: set[str] = set()
        """The SHA-256 of each shipped file that cannot be used."""
        self._owner_config = config
        self._store = store
        self._uses_configured_model = False
        self._failed_model_stat: tuple[int, ...] | None = None
        owner_values = read_owner_values(config, config_path)
        if "model" in owner_values.list_edited_keys(store.ledger.owner_values):
            self._check_edited_model()
        store.ledger = store.ledger.with_owner_values(owner_values)
        self.apply_settings()
        self.select_model()

    @property
    def model_info(self) -> ModelInfo | None:
        """The model that tells the device's crop: the newest shipped one, even if it is damaged, or the one in use."""
        shipped = self._store.ledger.find_newest("model")
        if shipped and shipped.model:
            return shipped.model
        return ModelInfo.from_card(self.model.card) if self.model else None

    def select_model(self, tested_sha256: str | None = None) -> None:
        """Use the first model that runs: the shipped ones, newest first, then the configured one, then its backup.

        `tested_sha256` names a model that has just passed its smoke test, and need not be run again.
        """
        problems: list[str] = []
        self._uses_configured_model = False
        self._failed_model_stat = None
        model = self._find_shipped_model(problems, tested_sha256) or self._find_configured_model(problems)
        is_backup = model is None
        if is_backup and (last_good := self._store.ledger.last_good):
            with suppress(LeafedgeError):
                model = self._if_of_crop(self._load_stored_model(last_good, tested_sha256))
        self._set_model(model, problems, is_backup=is_backup)
        self._select_trial_model(tested_sha256)
        self.check_advice()

    def apply_settings(self) -> None:
        """Apply shipped settings and advice to the owner's config, oldest first, so that the newest wins each key."""
        config = self._owner_config
        self.faults.pop("settings", None)
        for update in self._store.ledger.installed:
            if update.slot not in ("settings", "advice"):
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
        self.check_advice()

    def has_failed_model_changed(self) -> bool:
        """Return whether the configured model failed to run, and its file has been written to since."""
        return self._failed_model_stat is not None and self._stat_configured_model() != self._failed_model_stat

    def back_up_configured_model(self) -> None:
        """Keep a copy of the configured model while it is in use, in case its file is damaged. Raises `OSError`."""
        if self.model and self._uses_configured_model and not self._store.has_newer_format:
            sha256 = self._store.add("model", self.model.to_bytes())
            self._store.save_ledger(replace(self._store.ledger, last_good=sha256))

    def _check_edited_model(self) -> None:
        """Refuse a slip such as `model: cofee`, before it costs the shipped model or lets the old one's copy run on."""
        path = locate_model(self._owner_config.model)
        if not path.exists():
            fix = suggest(path.name, bundled_names())
            raise ConfigError(f"model {path.name!r} is not bundled and there is no file {path}; {fix}")
        try:
            check_model_runs(load_model(path))
        except (LeafedgeError, OSError) as error:
            raise ConfigError(f"the config's new model cannot be used: {error}") from None

    def _find_shipped_model(self, problems: list[str], tested_sha256: str | None) -> ModelFile | None:
        for update in reversed(self._store.ledger.list_installed("model")):
            try:
                model = self._load_stored_model(update.sha256, tested_sha256)
            except LeafedgeError as error:
                self.damaged.add(update.sha256)
                problems.append(f"The shipped model cannot be used ({error})")
            else:
                self.damaged.discard(update.sha256)
                return self._if_of_crop(model)
        return None

    def _find_configured_model(self, problems: list[str]) -> ModelFile | None:
        stat = self._stat_configured_model()
        try:
            model = load_model(self._owner_config.model)
            check_model_runs(model)
        except (LeafedgeError, OSError) as error:
            self._failed_model_stat = stat
            problems.append(f"The configured model cannot be used ({error})")
            return None
        usable = self._if_of_crop(model)
        self._uses_configured_model = usable is not None
        return usable

    def _if_of_crop(self, model: ModelFile) -> ModelFile | None:
        """Return `model` unless it would stand in for a damaged model of another crop, and so give wrong answers."""
        shipped = self._store.ledger.find_newest("model")
        if shipped and shipped.model and shipped.sha256 in self.damaged:
            return model if is_same_crop(shipped.model, ModelInfo.from_card(model.card)) else None
        return model

    def _select_trial_model(self, tested_sha256: str | None) -> None:
        model = None
        self.faults.pop("trial", None)
        if trial := self._store.ledger.find_newest("trial"):
            try:
                model = self._load_stored_model(trial.sha256, tested_sha256)
            except LeafedgeError as error:
                self.damaged.add(trial.sha256)
                self._set_fault("trial", f"The model on trial cannot be used ({error}).")
            else:
                self.damaged.discard(trial.sha256)
        if model != self.trial_model:
            self.trial_model = model

    def check_advice(self) -> None:
        """Report advice that misspells a label of the model. The rest may be meant for the farm's other crops."""
        self.faults.pop("advice", None)
        if not self.model or not self.config.advice:
            return
        card = self.model.card
        with suppress(ConfigError):  # The daemon reports a file that cannot be read.
            advice = read_advice(self.config.advice)
            unused = find_unused_entries(advice, ((card.crop, label) for label in card.task.labels))
            if misspelt := [str(entry) for entry in unused if entry.meant_is_in_use]:
                self.faults["advice"] = "; ".join(misspelt)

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
        try:
            status = locate_model(self._owner_config.model).stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_ctime_ns
