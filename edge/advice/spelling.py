"""Normalises the many spellings of a crop or a label, so that they all find the same advice."""

import re
from typing import NamedTuple
from unicodedata import normalize

ANY_CROP = "any"
"""The crop under which advice about the picture is filed, as opposed to advice about a disease."""
STATUSES = ("healthy", "unsure", "no_leaf", "poor_image")
REASONS = ("dark", "overexposed", "blurred", "too_small")

_CROP_SPELLINGS = {
    "apple": ("apple", "manzana", "manzano", "pomme", "pommier", "tufaha"),
    "bean": ("bean", "commonbean", "ibean", "frijol", "frijole", "haricot", "maharage", "maharagwe"),
    "coffee": ("coffee", "arabica", "arabicacoffee", "bracol", "cafe", "café", "cafeto", "caféier", "kahawa"),
    "rice": ("rice", "paddy", "arroz", "riz", "mpunga"),
    "sunflower": ("sunflower", "girasol", "tournesol", "alizeti"),
    "tomato": ("tomato", "tomate", "nyanya"),
}
_CROP_BY_SPELLING = {spelling: crop for crop, spellings in _CROP_SPELLINGS.items() for spelling in spellings}
# Only words that describe a data set may be dropped from a crop's name. Any other word may make it another plant,
# as in "soya bean" or "tree tomato".
_DATA_SET_WORD = re.compile(r"\d+|drawn|leaf|leave|plant|disease|data|dataset|image|photo|sample|village")
# These labels are written as `_split_words` leaves them: in lower case, joined, and without a final s.
_HEALTHY_SPELLINGS = ("healthy", "healthyleaf", "healthyleave", "freshleaf", "freshleave", "diseasefree")
_LABEL_SYNONYMS = {
    "apple": {"cedarrust": "rust", "frogeye": "frogeyeleafspot"},
    "bean": {"leafrust": "rust"},
    "coffee": {
        "leafrust": "rust",
        "leafminer": "miner",
        "phomaleafspot": "phoma",
        "cercosporaleafspot": "cercospora",
        "browneyespot": "cercospora",
    },
    "rice": {"bacterialblight": "bacterialleafblight", "blast": "leafblast", "hispadamage": "hispa"},
    "sunflower": {"greymould": "graymold", "greymold": "graymold", "graymould": "graymold"},
    "tomato": {"pottassiumdeficiency": "potassiumdeficiency", "spottedwilt": "spottedwiltviru"},
}


class AdviceKey(NamedTuple):
    """The normalised crop and label that advice is filed under. It is compared, and never shown."""

    crop: str
    label: str


def normalise_crop(crop: str) -> str:
    """Return the one spelling of a crop's name. `Beans`, `drawn bean` and `bean-2024` all become `bean`."""
    words = _split_words(crop)
    if re.match("plantpathology202[01]", "".join(words)):  # Two apple data sets, whose names do not say so.
        return "apple"
    plant = "".join(word for word in words if not _DATA_SET_WORD.fullmatch(word))
    return _CROP_BY_SPELLING.get(plant, "".join(words))


def make_advice_key(crop: str, label: str) -> AdviceKey:
    """Normalise a crop and a label. The label may repeat its crop, as `bean_rust` does, or leave it out."""
    crop = normalise_crop(crop)
    label = "".join(word for word in _split_words(label) if word != crop)
    if label in _HEALTHY_SPELLINGS:
        return AdviceKey(crop, "healthy")
    return AdviceKey(crop, _LABEL_SYNONYMS.get(crop, {}).get(label, label))


def humanise(name: str) -> str:
    """Turn a name such as `halo_blight` into words, for a crop or label that has no translation."""
    return " ".join(name.replace("_", " ").split())


def _split_words(name: str) -> list[str]:
    """Split a name into lower-case words without plural endings. Virus becomes `viru`, which is harmless in a key."""
    words = re.findall(r"[^\s_.,()'/-]+", normalize("NFKC", name).casefold())
    return [re.sub(r"(?<=\wo)es\Z|(?<=\w\w)s\Z", "", word) for word in words]
