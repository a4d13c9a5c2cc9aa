"""Normalises the many spellings of a crop or a label, so that they all find the same advice."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple
from unicodedata import normalize

ANY_CROP = "any"
"""The crop under which advice about the picture is filed, as opposed to advice about a disease."""
STATUSES = ("healthy", "unsure", "no_leaf", "poor_image")
_LABELS_OF_EVERY_CROP = {status.replace("_", "") for status in STATUSES}
STATUS_BY_REASON = {
    "dark": "poor_image",
    "overexposed": "poor_image",
    "blurred": "poor_image",
    "too_small": "poor_image",
    "too_far": "poor_image",
    "strange_light": "poor_image",
    "unfamiliar": "unsure",
    "only_alarms": "unsure",
}
"""No device sends `only_alarms`. The hub gives that reason to the findings of a model with no healthy label."""

_CROP_SPELLINGS = {
    "apple": ("apple", "manzana", "manzano", "pomme", "pommier", "tufaha"),
    "bean": ("bean", "commonbean", "ibean", "frijol", "frijole", "haricot", "maharage", "maharagwe"),
    "blackgram": ("blackgram", "urad", "urd", "urdbean", "vignamungo", "frijolurd", "haricoturd", "chorokonyeusi"),
    "coffee": ("coffee", "arabica", "arabicacoffee", "bracol", "cafe", "café", "cafeto", "caféier", "kahawa"),
    "potato": ("potato", "irishpotato", "papa", "patata", "pommedeterre", "viazimviringo"),
    "rice": ("rice", "paddy", "arroz", "riz", "mpunga"),
    "sunflower": ("sunflower", "girasol", "tournesol", "alizeti"),
    "tomato": ("tomato", "tomate", "nyanya"),
}
_CROP_BY_SPELLING = {spelling: crop for crop, spellings in _CROP_SPELLINGS.items() for spelling in spellings}
# Only words that describe a data set may be dropped from a crop's name. Any other word may make it another plant,
# as in "soya bean" or "tree tomato".
_DATA_SET_WORD = re.compile(r"\d+|drawn|leaf|leave|plant|disease|data|dataset|image|photo|sample|(plant)?village")
# These describe a data set only after the crop's name: "bean field" is of beans, but the field bean is another plant.
_DATA_SET_SUFFIX = re.compile(r"lab|field|colou?r|gr[ae]yscale|segmented")
_FOLDER_WORD = re.compile(r"(train(ing)?|test|val|export|new|my|all|raw|farm|crop|pic(ture)?|img|label(l?ed)?|v)\d*")
_MAX_SLIP_LETTERS = 2
"""A wrong or swapped letter leaves one letter unmatched in each of two names."""
_MAX_SLIP_SHARE = 0.12
"""The share of two long names' letters that may be unmatched."""
_PLANTVILLAGE_SEPARATOR = "___"
_WORD = re.compile(r"[^\s_.,()'/-]+")
# These labels are written as `_split_words` leaves them: in lower case, joined, and without a final s.
_HEALTHY_SPELLINGS = ("healthy", "healthyleaf", "healthyleave", "freshleaf", "freshleave", "diseasefree")
_LABEL_SYNONYMS = {
    "apple": {"cedarrust": "rust", "frogeye": "frogeyeleafspot"},
    "bean": {"leafrust": "rust"},
    "blackgram": {"yellowmosaicviru": "yellowmosaic", "leafcrinkleviru": "leafcrinkle"},
    "coffee": {
        "leafrust": "rust",
        "leafminer": "miner",
        "phomaleafspot": "phoma",
        "cercosporaleafspot": "cercospora",
        "browneyespot": "cercospora",
    },
    "rice": {"bacterialblight": "bacterialleafblight", "blast": "leafblast", "hispadamage": "hispa"},
    "sunflower": {"greymould": "graymold", "greymold": "graymold", "graymould": "graymold"},
    "tomato": {
        "pottassiumdeficiency": "potassiumdeficiency",
        "spottedwilt": "spottedwiltviru",
        "bacterialleafspot": "bacterialspot",
        "leafmould": "leafmold",
        "septoria": "septorialeafspot",
        "spidermitetwospottedspidermite": "spidermite",
        "twospottedspidermite": "spidermite",
        "yellowleafcurl": "yellowleafcurlviru",
        "mosaic": "mosaicviru",
    },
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
    plant = [word for word in words if not _DATA_SET_WORD.fullmatch(word)]
    while plant and _DATA_SET_SUFFIX.fullmatch(plant[-1]):
        plant.pop()
    return _CROP_BY_SPELLING.get("".join(plant), "".join(words))


def is_known_crop(crop: str) -> bool:
    """Return whether a name is a spelling of one of the crops that have bundled advice."""
    return normalise_crop(crop) in _CROP_SPELLINGS


def is_folder_name(crop: str) -> bool:
    """Return whether a crop's name, such as `photos` or `field_data_2`, says nothing of the plant."""
    patterns = (_DATA_SET_WORD, _DATA_SET_SUFFIX, _FOLDER_WORD)
    return all(any(pattern.fullmatch(word) for pattern in patterns) for word in _split_words(crop))


def is_misspelling(written: str, meant: str) -> bool:
    """Return whether two normalised names are equal but for a slip: a wrong, missing, extra or swapped letter."""
    matcher = SequenceMatcher(None, written, meant)
    length = len(written) + len(meant)
    allowed = max(_MAX_SLIP_LETTERS, _MAX_SLIP_SHARE * length)
    # The quick ratio is an upper bound, which spares most pairs the full comparison.
    return length > 2 * allowed and all(
        round(length * (1 - ratio())) <= allowed for ratio in (matcher.quick_ratio, matcher.ratio)
    )


def make_advice_key(crop: str, label: str) -> AdviceKey:
    """Normalise a crop and a label. The label may repeat its crop, as `bean_rust` does, or leave it out."""
    crop = normalise_crop(crop)
    label = "".join(word for word in _split_words(label) if word != crop)
    if label in _HEALTHY_SPELLINGS:
        return AdviceKey(crop, "healthy")
    return AdviceKey(crop, _LABEL_SYNONYMS.get(crop, {}).get(label, label))


def list_advice_keys(crop: str, label: str) -> list[AdviceKey]:
    """Return the keys under which a model's label may have advice, with the most specific last.

    A model's crop is often only a folder's name, so a label such as `Potato___Early_blight` is also looked up under
    the crop that it names.
    """
    keys = [make_advice_key(crop, label)]
    label_crop, disease = _split_label(label)
    # Without the separator, another crop's name may be part of the disease's, as in `Tomato spotted wilt` on potato.
    may_be_disease_name = _PLANTVILLAGE_SEPARATOR not in label and keys[0].crop in _CROP_SPELLINGS
    if label_crop and (normalise_crop(label_crop) == keys[0].crop or not may_be_disease_name):
        keys.insert(0, make_advice_key(label_crop, disease))
    if keys[0].label in _LABELS_OF_EVERY_CROP:
        keys.insert(0, AdviceKey(ANY_CROP, keys[0].label))
    return keys


def choose_retake_label(status: str, reason: str | None) -> str:
    """Return the label of the advice on a declined picture: its reason, or else its status.

    A newer device may send a reason or a status that is not known here. Such a status counts as a poor picture.
    """
    if reason and STATUS_BY_REASON.get(reason) == status:
        return reason
    return status if status in STATUSES else "poor_image"


def humanise_label(label: str) -> str:
    """Turn a label with no translation into words. `Grape___Grape_leafroll` names its crop only once."""
    label_crop, disease = _split_label(label)
    repeats_crop = set(_split_words(label_crop)) & set(_split_words(disease))
    return humanise(disease if repeats_crop else label)


def humanise(name: str) -> str:
    """Turn a name such as `halo_blight` into words, for a crop or label that has no translation."""
    return " ".join(name.replace("_", " ").split())


def _split_label(label: str) -> tuple[str, str]:
    """Split a label into the crop that it starts with, which may be empty, and the rest.

    The crop is whatever comes before PlantVillage's separator, or else the longest name of a bundled crop.
    """
    crop, _, disease = label.partition(_PLANTVILLAGE_SEPARATOR)
    if disease:
        return crop, disease
    for word in reversed(list(_WORD.finditer(label))[1:]):
        if "".join(_split_words(label[: word.start()])) in _CROP_BY_SPELLING:
            return label[: word.start()], label[word.start() :]
    return "", label


def _split_words(name: str) -> list[str]:
    """Split a name into lower-case words without plural endings. Virus becomes `viru`, which is harmless in a key."""
    words = _WORD.findall(normalize("NFKC", name).casefold())
    return [re.sub(r"(?<=\wo)es\Z|(?<=\w\w)s\Z", "", word) for word in words]
