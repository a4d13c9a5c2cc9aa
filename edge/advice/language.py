"""Loads a language from its YAML file. English fills in whatever the file leaves out."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path

import yaml

from edge.advice.entries import MAX_NAME_CHARS, MAX_TEXT_CHARS, AdviceEntry, ProseFile, index_entries, read_entries
from edge.advice.spelling import AdviceKey, normalise_crop
from edge.errors import ConfigError

LANGUAGES_DIR = Path(__file__).with_name("languages")
PAGE_WORDS_DIR = LANGUAGES_DIR / "page"
"""A bundled language keeps its `page` section here, apart from what a device says."""
ENGLISH = "en"
MAX_FILE_BYTES = 512 * 1024
MAX_MONTH_CHARS = 20

_SECTIONS = ("name", "months", "say", "page", "crops", "advice")
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True, eq=False)
class Language:
    """The translations of one language."""

    code: str
    name: str
    """The language's own name for itself."""
    months: tuple[str, ...] = field(repr=False)
    phrases: dict[str, str] = field(repr=False)
    """The file's `say` section: the forms of dates and lists, and the clauses of summaries and alerts."""
    page: dict[str, str] = field(repr=False)
    """The phone page's words."""
    crops: dict[str, str] = field(repr=False)
    entries: dict[AdviceKey, AdviceEntry] = field(repr=False)
    """The advice. Unlike the fields above it has no English filled in, so `Adviser` can tell what is translated."""

    def say(self, key: str, /, **values: object) -> str:
        """Return the phrase `key`, with `values` in place of the words in braces."""
        # Not str.format, which would let a file's text reach the values' attributes.
        return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), self.phrases[key])

    def date(self, when: datetime, *, with_time: bool) -> str:
        """Format a date, as in `2 Jan 2027` or `2 Jan 2027, 13:40`."""
        date = self.say("date", day=when.day, month=self.months[when.month - 1], year=when.year)
        return self.say("date_and_time", date=date, time=f"{when:%H:%M}") if with_time else date

    def join_names(self, names: list[str]) -> str:
        """Join names, as in `a, b and c`."""
        if len(names) <= 1:
            return "".join(names)
        return self.say("list", others=", ".join(names[:-1]), last=names[-1])


def language_codes() -> list[str]:
    """Return the codes of the bundled languages."""
    return sorted(path.stem for path in LANGUAGES_DIR.glob("*.yaml"))


def load_language(code_or_path: str) -> Language:
    """Load a bundled language by its code, or a YAML file whose name is its code.

    Since this opens paths, check a code that came from the network against `language_codes` first.
    """
    codes = {code.lower(): code for code in language_codes()}
    if code := codes.get(code_or_path.lower()):
        return _read_language(LANGUAGES_DIR / f"{code}.yaml")
    if code_or_path.lower().endswith((".yaml", ".yml")) and code_or_path.isprintable():
        return _read_language(Path(code_or_path).absolute())
    raise ConfigError(
        f"there is no language {code_or_path!r}; give one of {', '.join(codes.values())}, or the path of a .yaml file"
    )


@cache
def _read_language(path: Path) -> Language:
    english = None if path == LANGUAGES_DIR / f"{ENGLISH}.yaml" else load_language(ENGLISH)
    file = ProseFile(path, max_bytes=MAX_FILE_BYTES)
    given = {key: item.value for key, item in file.read_section(file.root, _SECTIONS).items()}
    if "name" not in given:
        raise file.error_at(file.root, "name is missing; add the language's own name, like `name: Português`")
    sections = dict.fromkeys(_SECTIONS, yaml.MappingNode("", [])) | given

    name = file.read_text(sections["name"], "name", MAX_NAME_CHARS)
    months = english.months if english and "months" not in given else _read_months(file, sections["months"])
    phrases = _read_texts(file, sections["say"], MAX_TEXT_CHARS)
    page = _read_texts(file, sections["page"], MAX_TEXT_CHARS)
    if path.parent == LANGUAGES_DIR and (PAGE_WORDS_DIR / path.name).exists():
        page_file = ProseFile(PAGE_WORDS_DIR / path.name, max_bytes=MAX_FILE_BYTES)
        page |= _read_texts(page_file, page_file.read_section(page_file.root)["page"].value, MAX_TEXT_CHARS)
    crops = {normalise_crop(crop): text for crop, text in _read_texts(file, sections["crops"], MAX_NAME_CHARS).items()}
    entries = index_entries(read_entries(file, sections["advice"]))
    if english:
        _check_phrases(file, sections["say"], english)
        phrases = english.phrases | phrases
        page = english.page | page
        crops = english.crops | crops
    return Language(code=path.stem, name=name, months=months, phrases=phrases, page=page, crops=crops, entries=entries)


def _read_texts(file: ProseFile, node: yaml.Node, max_chars: int) -> dict[str, str]:
    return {key: file.read_text(item.value, key, max_chars) for key, item in file.read_section(node).items()}


def _read_months(file: ProseFile, node: yaml.Node) -> tuple[str, ...]:
    if not isinstance(node, yaml.SequenceNode) or len(node.value) != 12:
        raise file.error_at(node, "months must be a list of twelve, like [Jan, Feb, ...]")
    return tuple(file.read_text(month, "a month", MAX_MONTH_CHARS) for month in node.value)


def _check_phrases(file: ProseFile, node: yaml.Node, english: Language) -> None:
    """Refuse a phrase that English does not have, or whose placeholders differ from those of the English one."""
    for key, item in file.read_section(node, english.phrases).items():
        phrase = file.read_text(item.value, key, MAX_TEXT_CHARS)
        if set(_PLACEHOLDER.findall(phrase)) != set(_PLACEHOLDER.findall(english.phrases[key])):
            raise file.error_at(item.value, f"{key} must have the same words in braces as {english.phrases[key]!r}")
