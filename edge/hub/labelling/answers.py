"""Turning the farmer's answer into a label, which may name a disease that the model does not know."""

import re
import time
from collections.abc import Mapping, Sequence
from unicodedata import category, normalize

from edge.hub.errors import RequestError
from edge.hub.storage.labels import FarmerAnswer, FarmerLabel
from edge.mqtt.health import Health
from edge.vision.labels import means_no_leaf

MAX_NAME_CHARACTERS = 40
_NAME_PUNCTUATION = " _()'&-"
_NOT_A_DISEASE = re.compile(
    r"healthy|normal|nodisease|diseasefree|san[ao]s?|saine?s?|afya|others?|unknown|unlabell?ed"
    r"|train(ing)?|val(id(ation)?)?|test(ing)?|images?|photos?|data(set)?"
)
"""Training would read a folder of such a name as something else."""


def make_label(health: Health | None, answer: FarmerAnswer, diseases: Sequence[str]) -> FarmerLabel:
    """Make a label in the terms of a device's model. Raises `RequestError` if it has none, or the answer is unclear.

    Several diseases are accepted for a single-label model too, because a scan can find them on different leaves.
    """
    if not (health and health.crop and health.labels):
        raise RequestError("no_model", 409)
    labels: tuple[str, ...] = ()
    if answer == "healthy":
        labels = health.healthy_labels[:1]
    elif answer == "diseased":
        labels = tuple(dict.fromkeys(diseases))
        if not labels or set(labels) & set(health.healthy_labels):
            raise RequestError("other_model", 409)
    return FarmerLabel(
        answer=answer,
        labels=labels,
        crop=health.crop,
        model_labels=health.labels,
        multi_label=health.multi_label,
        time=int(time.time()),
    )


def resolve_disease(text: str, known: Mapping[str, str]) -> str:
    """Return the known disease that `text` spells, or else `text` as a new one's name. Raises `RequestError`.

    `known` maps each disease's label to the name that the farmer sees. `Bean Rust` and `bean_rust` are the same.
    """
    if text in known:
        return text
    name = " ".join(normalize("NFKC", text).replace("\u2019", "'").split())
    letters = simplify_name(name)
    for label, shown in known.items():
        if letters and letters in (simplify_name(label), simplify_name(shown)):
            return label
    is_plain = all(_is_word_character(character) or character in _NAME_PUNCTUATION for character in name)
    if not (is_plain and any(map(str.isalpha, name)) and len(name) <= MAX_NAME_CHARACTERS):
        raise RequestError("bad_disease_name", 400)
    if means_no_leaf(name) or _NOT_A_DISEASE.fullmatch(letters):
        raise RequestError("not_a_disease", 400)
    return name


def simplify_name(name: str) -> str:
    """Return only a name's letters and digits, in lower case, by which two spellings of it compare equal."""
    return "".join(filter(_is_word_character, normalize("NFKC", name).casefold()))


def _is_word_character(character: str) -> bool:
    return category(character)[0] in "LMN"  # Many scripts write their vowels as marks.
