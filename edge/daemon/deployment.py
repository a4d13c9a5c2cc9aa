"""The active config, model and translations. They are reloaded when an update is installed, or the advice is edited."""

import logging
from collections.abc import Callable
from pathlib import Path

import msgspec

from edge.advice import AdviceOverrides, load_language, read_advice
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.daemon.alerts import AlertRules
from edge.daemon.summary import SummaryWriter
from edge.delegates import Engine, open_engine
from edge.errors import ConfigError, ModelError
from edge.mqtt.commands import make_error
from edge.mqtt.discovery import encode_discovery
from edge.mqtt.health import DeviceFault, UpdateReport
from edge.mqtt.topics import HEARTBEAT_SECONDS, THRIFTY_HEARTBEAT_SECONDS
from edge.updates.receiver import UpdateReceiver
from edge.vision.card import ONLY_ALARMS, ModelCard
from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import Diagnosis
from edge.vision.scan import Scan

log = logging.getLogger(__name__)

NO_MODEL = make_error("no_model", "the device has no model that works")
"""The error that a command gets while `Deployment.diagnoser` is None."""
_UPDATE_FAULT_CODES = {
    "settings": "settings_unusable",
    "update": "update_failed",
    "advice": "advice_misspelt",
    "trial": "trial_failed",
}


class Deployment:
    """What a device runs with: its owner's config, overridden by the updates that it has installed.

    Any attribute may change in `poll_updates`, so read them afresh each time. `config_path` is the config's file, if it
    has one. `once` means that the daemon ends after its picture, and is started again after `interval`.
    """

    config: DeviceConfig
    rules: AlertRules
    scan: Scan | None
    summaries: SummaryWriter
    heartbeat: float
    """The most seconds between two health messages."""
    retained: dict[str, bytes]
    """The retained payloads that change only with the deployment, by kind."""

    def __init__(self, config: DeviceConfig, config_path: Path | None = None, *, once: bool = False) -> None:
        self.simulated = isinstance(config.camera, SimulatedConfig)
        self._once = once
        self._updates = UpdateReceiver(config, config_path)
        self._engine: Engine | None = None
        self._engine_settings: object = None
        """The model, delegate, threads and strictness that `_engine` was last opened with."""
        self._trial_engine: Engine | None = None
        self._trial_settings: object = None
        self._faults: dict[str, DeviceFault] = {}
        self._advice = AdviceOverrides()
        self._advice_stat: tuple[int, ...] = ()
        self._reload()

    def close(self) -> None:
        self._updates.close()
        for engine in (self._engine, self._trial_engine):
            if engine:
                engine.close()

    @property
    def diagnoser(self) -> Diagnoser | None:
        """None while the device has no model that works."""
        return self._engine.diagnoser if self._engine else None

    @property
    def card(self) -> ModelCard | None:
        return self.diagnoser.card if self.diagnoser else None

    @property
    def trial_card(self) -> ModelCard | None:
        return self._trial_engine.diagnoser.card if self._trial_engine else None

    @property
    def kernels(self) -> str | None:
        return self._engine.kernels if self._engine else None

    @property
    def faults(self) -> dict[str, DeviceFault]:
        codes = _UPDATE_FAULT_CODES | {"model": "model_replaced" if self.diagnoser else "model_failed"}
        faults = {part: DeviceFault(codes.get(part, part), text) for part, text in self._updates.faults.items()}
        if self._engine and self._engine.fault:
            faults["delegate"] = DeviceFault("delegate_failed", self._engine.fault)
        if self.rules.only_alarms:
            faults["labels"] = DeviceFault("only_alarms", ONLY_ALARMS)
        return faults | self._faults

    @property
    def update_report(self) -> UpdateReport:
        return self._updates.health

    @property
    def update_topics(self) -> frozenset[str]:
        """The topic filters whose messages `receive_update` should be given."""
        return self._updates.subscriptions

    @property
    def is_updating(self) -> bool:
        """Whether an update is being fetched or tried."""
        return any(outcome.status in ("downloading", "trying") for outcome in self.update_report.outcomes)

    @property
    def pending_reset(self) -> bool:
        """Whether the operator has asked for the crop's state to be reset. Store that, and call `finish_reset`."""
        return self._updates.pending_reset

    def finish_reset(self) -> None:
        self._updates.finish_reset()

    def try_trial_model(self, diagnose: Callable[[Diagnoser], Diagnosis]) -> Diagnosis | None:
        """Call `diagnose` with the model on trial, if there is one. Its failure is a fault, and costs no picture."""
        if self._trial_engine is None:
            return None
        self._faults.pop("trial", None)
        try:
            return diagnose(self._trial_engine.diagnoser)
        except Exception as error:
            self._faults["trial"] = DeviceFault(
                "trial_failed", f"the model on trial failed on a picture ({error!r:.200})"
            )
            return None

    def receive_update(self, topic: str, payload: bytes) -> None:
        self._updates.receive(topic, payload)

    def poll_updates(self) -> None:
        """Take each pending update a step further, and reload if the model, the config or the advice has changed."""
        is_advice_edited = _stat_file(self.config.advice) != self._advice_stat
        if is_advice_edited:
            self._updates.check_advice()
        if self._updates.poll() or is_advice_edited:
            self._reload()

    def _reload(self) -> None:
        self.config = config = self._updates.config
        self.scan = Scan.from_config(config.scan)
        self._load_model()
        self._load_trial_model()
        self.heartbeat = HEARTBEAT_SECONDS if config.photo_setting == "all" else THRIFTY_HEARTBEAT_SECONDS
        if self._once:
            self.heartbeat = max(config.interval, HEARTBEAT_SECONDS)
        self.rules = AlertRules(config.alerts.confirm, config.alerts.clear, config.interval, self.card)
        overrides = self._load_advice()
        crop_name = self.card.crop if self.card else ""
        self.summaries = SummaryWriter(load_language(config.language), overrides, crop_name, simulated=self.simulated)
        self.retained = {"advice": msgspec.json.encode(overrides)}
        if config.home_assistant:
            self.retained["discovery"] = encode_discovery(
                config.device, config.name, self.rules.stale_after, self.heartbeat
            )

    def _load_model(self) -> None:
        config = self.config
        model = self._updates.model
        settings = (model, config.delegate, config.threads, config.strictness)
        if settings == self._engine_settings:
            return
        if self._engine:
            self._engine.close()  # A Coral serves one process at a time.
        self._engine = None
        self._engine_settings = settings
        self._faults.pop("model", None)
        if model:
            try:
                self._engine = open_engine(model, config.delegate, config.threads, config.strictness)
                log.info("%s: diagnosing with %s", config.device, model.card.name)
            except ModelError as error:
                self._faults["model"] = DeviceFault("model_failed", str(error))

    def _load_trial_model(self) -> None:
        """Open the model on trial on the CPU, since a Coral serves only the model in use."""
        config = self.config
        model = self._updates.trial_model
        settings = (model, config.threads, config.strictness)
        if settings == self._trial_settings:
            return
        if self._trial_engine:
            self._trial_engine.close()
        self._trial_engine = None
        self._trial_settings = settings
        self._faults.pop("trial", None)
        if model:
            try:
                self._trial_engine = open_engine(model, "cpu", config.threads, config.strictness)
            except ModelError as error:
                self._faults["trial"] = DeviceFault("trial_failed", str(error))

    def _load_advice(self) -> AdviceOverrides:
        """Read the advice file. If an edit has broken it, the advice that was last read stays in use."""
        self._faults.pop("advice", None)
        self._advice_stat = _stat_file(self.config.advice)
        try:
            self._advice = read_advice(self.config.advice) if self.config.advice else AdviceOverrides()
        except ConfigError as error:
            log.warning("%s", error)
            text = "the advice file cannot be read; mend it, or ship it again"
            self._faults["advice"] = DeviceFault("advice_unreadable", text)
        return self._advice


def _stat_file(path: Path | None) -> tuple[int, ...]:
    """Return numbers that change whenever a file is written to, replaced or removed."""
    if path is None:
        return ()
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns
