"""The active config, model and translations. They are reloaded when an update is installed, or the advice is edited."""

import logging
from pathlib import Path

import msgspec

from edge.advice import AdviceOverrides, load_language, read_advice
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.daemon.alerts import AlertRules
from edge.daemon.summary import SummaryWriter
from edge.delegates import Engine, open_engine
from edge.errors import ConfigError, ModelError
from edge.mqtt.discovery import encode_discovery
from edge.mqtt.health import DeviceFault, UpdateReport
from edge.mqtt.messages import make_error
from edge.updates.receiver import UpdateReceiver
from edge.vision.card import ONLY_ALARMS, ModelCard
from edge.vision.diagnoser import Diagnoser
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

    Any attribute may change in `poll_updates`, so read them afresh each time.
    """

    config: DeviceConfig
    rules: AlertRules
    scan: Scan | None
    summaries: SummaryWriter
    retained: dict[str, bytes]
    """The retained payloads that change only with the deployment, by kind."""

    def __init__(self, config: DeviceConfig) -> None:
        self.simulated = isinstance(config.camera, SimulatedConfig)
        self._updates = UpdateReceiver(config)
        self._engine: Engine | None = None
        self._engine_settings: object = None
        """The model, delegate, threads and strictness that `_engine` was last opened with."""
        self._faults: dict[str, DeviceFault] = {}
        self._advice = AdviceOverrides()
        self._advice_stat: tuple[int, ...] = ()
        self._reload()

    def close(self) -> None:
        self._updates.close()
        if self._engine:
            self._engine.close()

    @property
    def diagnoser(self) -> Diagnoser | None:
        """None while the device has no model that works."""
        return self._engine.diagnoser if self._engine else None

    @property
    def card(self) -> ModelCard | None:
        return self.diagnoser.card if self.diagnoser else None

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

    def receive_update(self, topic: str, payload: bytes) -> None:
        self._updates.receive(topic, payload)

    def poll_updates(self) -> None:
        """Take each pending update a step further, and reload if the model, the config or the advice has changed."""
        if self._updates.poll() or _stat_file(self.config.advice) != self._advice_stat:
            self._reload()

    def _reload(self) -> None:
        self.config = config = self._updates.config
        self.scan = Scan.from_config(config.scan)
        self._load_model()
        self.rules = AlertRules(config.alerts.confirm, config.alerts.clear, config.interval, self.card)
        overrides = self._load_advice()
        crop_name = self.card.crop if self.card else ""
        self.summaries = SummaryWriter(load_language(config.language), overrides, crop_name, simulated=self.simulated)
        self.retained = {"advice": msgspec.json.encode(overrides)}
        if config.home_assistant:
            self.retained["discovery"] = encode_discovery(config.device, config.name, self.rules.stale_after)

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
