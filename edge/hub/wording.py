"""The languages that the page can be read in, and each device's advice in them."""

from edge.advice import Adviser, Language, Overrides, language_codes, load_language, read_advice
from edge.config.device import HubConfig
from edge.hub.fleet import Device


class Wording:
    def __init__(self, config: HubConfig) -> None:
        self.default = load_language(config.language)
        self.languages = {code: load_language(code) for code in language_codes()} | {self.default.code: self.default}
        self._own = [read_advice(config.advice)] if config.advice else []
        self._advisers: dict[tuple[str, int], tuple[Adviser, Overrides | None]] = {}

    def language(self, code: str | None) -> Language:
        return self.languages.get(code or "", self.default)

    def adviser(self, language: Language, device: Device) -> Adviser:
        """What was shipped to the device wins over the hub's own file, as it does on the device."""
        shipped = device.advice if device.advice and device.advice.crops else None
        key = language.code, id(shipped)
        if key not in self._advisers:
            if len(self._advisers) >= 2000:
                self._advisers.clear()
            # The overrides are kept with it, so that no other object can take their id.
            self._advisers[key] = Adviser(language, *self._own, *([shipped] if shipped else [])), shipped
        return self._advisers[key][0]
