"""The languages that the page can be read in, and each device's advice in them."""

import logging
from pathlib import Path

from edge.advice import AdviceOverrides, Adviser, Language, language_codes, load_language, read_advice
from edge.config.device import HubConfig
from edge.errors import ConfigError
from edge.hub.fleet import TrackedDevice

log = logging.getLogger(__name__)

MAX_CACHED_ADVISERS = 2000


class PageLanguages:
    """The bundled languages and the configured one. Raises `ConfigError` if the language or the advice is bad."""

    def __init__(self, config: HubConfig) -> None:
        self.default = load_language(config.language)
        self.by_code = {code: load_language(code) for code in language_codes()}
        self.by_code[self.default.code] = self.default
        self.advice_is_faulty = False
        """Whether the advice file has been given a mistake since the start. Its last good text then stays in use."""
        self._advice_path = config.advice
        self._advice_stamp = _read_stamp(config.advice) if config.advice else None
        self._hub_advice = read_advice(config.advice) if config.advice else None
        self._advisers: dict[tuple[str, int], tuple[Adviser, AdviceOverrides | None]] = {}

    def reload_advice(self) -> bool:
        """Read the advice file again if it has been edited, and return whether it had been."""
        if not self._advice_path or (stamp := _read_stamp(self._advice_path)) == self._advice_stamp:
            return False
        self._advice_stamp = stamp
        try:
            self._hub_advice = read_advice(self._advice_path)
            self._advisers.clear()
            self.advice_is_faulty = False
        except ConfigError as error:
            log.warning("%s. The earlier advice stays in use", error)
            self.advice_is_faulty = True
        return True

    def get(self, code: str | None) -> Language:
        """Return the language with this code, or the hub's own if there is none."""
        return self.by_code.get(code or "", self.default)

    def get_adviser(self, language: Language, device: TrackedDevice) -> Adviser:
        """Return a device's adviser. Advice shipped to the device wins over the hub's, as it does on the device."""
        shipped = device.advice if device.advice and device.advice.crops else None
        key = (language.code, id(shipped))
        if key not in self._advisers:
            if len(self._advisers) >= MAX_CACHED_ADVISERS:
                self._advisers.clear()
            overrides = [advice for advice in (self._hub_advice, shipped) if advice]
            # The cache keeps `shipped` alive, so that no other object can take its id.
            self._advisers[key] = (Adviser(language, *overrides), shipped)
        adviser, _ = self._advisers[key]
        return adviser


def _read_stamp(path: Path) -> tuple[int, int] | None:
    """Return a value that changes when a file is edited, or None if the file is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size
