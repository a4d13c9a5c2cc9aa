"""What a device works with just now: its settings, model and words, any of which an update may change."""

import logging

import msgspec

from edge.advice import Overrides, load_language, read_advice
from edge.config.camera import SimulatedConfig
from edge.config.device import DeviceConfig
from edge.daemon.alerts import AlertRules
from edge.daemon.summary import Sentences
from edge.delegates import Engine, open_engine
from edge.errors import ConfigError, ModelError
from edge.mqtt.discovery import discovery
from edge.updates.receiver import UpdateReceiver

log = logging.getLogger(__name__)


class Deployment:
    """`engine` is None while the device has no model that works."""

    def __init__(self, config: DeviceConfig) -> None:
        self.simulated = isinstance(config.camera, SimulatedConfig)
        self.updates = UpdateReceiver(config)
        self.engine: Engine | None = None
        self._loaded: object = None
        self._faults: dict[str, str | None] = {}
        self._adopt()

    def close(self) -> None:
        self.updates.close()
        if self.engine:
            self.engine.close()

    @property
    def faults(self) -> dict[str, str | None]:
        own = {part: fault for part, fault in self._faults.items() if fault}
        return {"delegate": self.engine.fault if self.engine else None, **self.updates.faults, **own}

    def poll(self) -> None:
        if self.updates.poll():
            self._adopt()

    def _adopt(self) -> None:
        self.config = config = self.updates.config
        self.rules = AlertRules(config.alerts.confirm, config.alerts.clear, config.interval)
        self._load_model()
        try:
            overrides, self._faults["advice"] = read_advice(config.advice) if config.advice else Overrides(), None
        except ConfigError as error:  # It was sound when the config was read or the update was tried.
            log.warning("%s", error)
            overrides, self._faults["advice"] = Overrides(), "the advice file cannot be read; mend it, or ship it again"
        crop = self.engine.diagnoser.card.crop if self.engine else ""
        self.sentences = Sentences(load_language(config.language), overrides, crop, simulated=self.simulated)
        self.retained = {"advice": msgspec.json.encode(overrides)}
        """The payloads that change only with the outfit."""
        if config.home_assistant:
            self.retained["discovery"] = discovery(config.device, config.name)

    def _load_model(self) -> None:
        config, model = self.config, self.updates.model
        if (wanted := (model, config.delegate, config.threads)) == self._loaded:
            return
        if self.engine:
            self.engine.close()  # A Coral serves one process at a time.
        self.engine, self._loaded, self._faults["model"] = None, wanted, None
        if model:
            try:
                self.engine = open_engine(model, config.delegate, config.threads)
                log.info("%s: diagnosing with %s", config.device, model.card.name)
            except ModelError as error:
                self._faults["model"] = str(error)
