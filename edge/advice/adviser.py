"""Looks up names and advice: in the grower's own files first, then in the language, and last in English."""

from typing import Any

import msgspec

from edge.advice.entries import AdviceEntry, index_entries
from edge.advice.language import ENGLISH, Language, load_language
from edge.advice.overrides import AdviceOverrides
from edge.advice.spelling import (
    ANY_CROP,
    choose_retake_label,
    humanise,
    humanise_label,
    list_advice_keys,
    normalise_crop,
)


class Advice(msgspec.Struct, frozen=True, kw_only=True):
    """What to tell a farmer about one label. It is plain text, never markup, and a part that nobody wrote is empty."""

    name: str
    what: str = ""
    """What the disease is."""
    confirm: str = ""
    """How to confirm it."""
    now: tuple[str, ...] = ()
    """The steps to take, with the gentlest first."""
    adviser: str = ""
    """When to call an adviser."""
    language: str
    """The code of the language asked for, or `en` if any part other than the name exists only in English."""


class Adviser:
    """Gives names and advice in one language.

    `overrides` replace the bundled text part by part, and later ones win. They are taken to be written in `language`.
    """

    def __init__(self, language: Language, *overrides: AdviceOverrides) -> None:
        self.language = language
        self._layers = [
            (ENGLISH, load_language(ENGLISH).entries),
            (language.code, language.entries),
            *((language.code, index_entries(override.crops)) for override in overrides),
        ]

    def name(self, crop: str, label: str) -> str:
        """Return a label's name as it stands inside a sentence. An unknown label is its own name."""
        names = [entry.name for _, entry in self._find_entries(crop, label) if entry.name]
        return names[-1] if names else humanise_label(label)

    def crop_name(self, crop: str) -> str:
        """Return a crop's translated name. An unknown crop is its own name."""
        return self.language.crops.get(normalise_crop(crop), humanise(crop))

    def advice(self, crop: str, label: str) -> Advice | None:
        """Return the advice for a label of this crop, or None if nobody wrote any.

        Another crop's advice is never used, because its disease of the same name needs other measures.
        """
        parts: dict[str, Any] = {}
        part_languages = {}
        for code, entry in self._find_entries(crop, label):
            for part, text in msgspec.structs.asdict(entry).items():
                if text is not None and part != "name":
                    parts[part] = text
                    part_languages[part] = code
        if not any(parts.values()):
            return None
        language = ENGLISH if ENGLISH in part_languages.values() else self.language.code
        return Advice(name=self.name(crop, label), language=language, **parts)

    def retake(self, status: str, reason: str | None = None) -> Advice:
        """Return the advice on a declined picture. An unknown reason gets the general advice for its status."""
        advice = self.advice(ANY_CROP, choose_retake_label(status, reason))
        return advice or Advice(name=humanise(status), language=self.language.code)

    def _find_entries(self, crop: str, label: str) -> list[tuple[str, AdviceEntry]]:
        """Return the entries that apply, each after its language's code. Later ones override earlier ones."""
        keys = list_advice_keys(crop, label)
        return [(code, entries[key]) for code, entries in self._layers for key in keys if key in entries]
