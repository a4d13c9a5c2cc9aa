import re

import pytest

from edge.advice import AdviceOverrides, Adviser, language_codes, load_language
from edge.advice.entries import AdviceEntry
from edge.advice.spelling import REASONS, STATUSES

# As each data set spells them.
LABELS = {
    "beans": ["angular_leaf_spot", "bean_rust", "healthy"],
    "coffee": ["miner", "rust", "phoma", "cercospora", "healthy"],
    "apple-2020": ["healthy", "multiple_diseases", "rust", "scab"],
    "plant-pathology-2021-fgvc8": ["complex", "frog_eye_leaf_spot", "healthy", "powdery_mildew", "rust", "scab"],
    "Tomato-Village": [
        *("Early_blight", "Late_blight", "Leaf Miner", "Spotted Wilt Virus", "Healthy"),
        *("Magnesium Deficiency", "Nitrogen Deficiency", "Pottassium Deficiency", "Potassium deficiency"),
    ],
    "sunflower": ["Downy mildew", "Gray mold", "Leaf scars", "Fresh Leaf"],
    "rice": ["Bacterial leaf blight", "Brown spot", "Leaf smut", "BrownSpot", "Hispa", "LeafBlast", "Healthy"],
}
ENGLISH = Adviser(load_language("en"))


def make_overrides(crop, label, **parts):
    return AdviceOverrides(crops={crop: {label: AdviceEntry(**parts)}})


def list_texts(advice):
    return [advice.what, advice.confirm, *advice.now, advice.adviser]


@pytest.mark.parametrize("code", language_codes())
def test_every_label_has_whole_advice_without_doses(code):
    adviser = Adviser(load_language(code))
    for crop, labels in LABELS.items():
        for label in labels:
            advice = adviser.advice(crop, label)
            assert advice.now and all(list_texts(advice)), (crop, label)
            assert not re.search(r"\d", " ".join(list_texts(advice))), (crop, label)
            assert advice.language in ({code} if crop in ("beans", "coffee") else {code, "en"})


@pytest.mark.parametrize("code", language_codes())
def test_each_status_and_reason_has_its_own_advice(code):
    adviser = Adviser(load_language(code))
    found = [adviser.retake(status) for status in STATUSES] + [adviser.retake("poor_image", why) for why in REASONS]
    assert len({advice.now for advice in found}) == 8
    assert all(advice.language == code and all(list_texts(advice)) for advice in found)


def test_retake_with_an_unknown_status_or_reason_is_general():
    assert ENGLISH.retake("poor_image", "foggy") == ENGLISH.retake("upside_down") == ENGLISH.retake("poor_image")
    assert ENGLISH.retake("no_leaf", "dark") == ENGLISH.retake("no_leaf")


def test_advice_that_names_sulfur_warns_of_scorch_with_oil():
    entries = load_language("en").entries.values()
    sulfur = [text for entry in entries if "sulfur" in (text := " ".join(entry.now).lower())]
    assert sulfur and all("oil" in text and "scorch" in text for text in sulfur)


@pytest.mark.parametrize(
    ("crop", "label", "name"),
    [
        ("drawn bean", "bean_rust", "bean rust"),
        ("Beans", "Rust", "bean rust"),
        ("frijoles", "ANGULAR-LEAF-SPOTS", "angular leaf spot"),
        ("coffee", "rust", "coffee leaf rust"),
        ("apple-2020-sample", "rust", "cedar apple rust"),
        ("apple", "Apple___Cedar_apple_rust", "cedar apple rust"),
        ("rice_leaf_diseases", "bacterial_leaf_blight", "bacterial leaf blight"),
        ("tomatoes", "spotted wilt", "tomato spotted wilt virus"),
        ("cassava", "healthy", "healthy"),
    ],
)
def test_lookup_forgives_spelling(crop, label, name):
    assert ENGLISH.name(crop, label) == ENGLISH.advice(crop, label).name == name


@pytest.mark.parametrize(
    ("crop", "label"),
    [
        *((crop, "rust") for crop in ("wheat", "soya bean", "coffee bean", "custard apple", "pathology", "", "any")),
        ("coffee", "bean_rust"),
        ("bean", "halo_blight"),
        ("bean", "not_healthy"),
        ("bean", "dark"),
        ("bean", "{0.real}"),
    ],
)
def test_unknown_crop_or_label_gets_only_its_name(crop, label):
    assert ENGLISH.advice(crop, label) is None
    assert ENGLISH.name(crop, label) == label.replace("_", " ")


def test_crop_name_is_translated_or_kept():
    swahili = Adviser(load_language("sw"))
    assert [swahili.crop_name(crop) for crop in ("beans", "sweet_potato")] == ["maharage", "sweet potato"]


def test_untranslated_advice_says_it_is_english():
    spanish = load_language("es")
    advice = Adviser(spanish).advice("tomato", "late_blight")
    assert (advice.name, advice.language) == ("tizón tardío", "en")
    partly = make_overrides("tomato", "late_blight", what="a", confirm="b", now=("c",))
    assert Adviser(spanish, partly).advice("tomato", "late_blight").language == "en"
    rest = make_overrides("tomato", "late_blight", adviser="d")
    assert Adviser(spanish, partly, rest).advice("tomato", "late_blight").language == "es"


def test_later_overrides_win_part_by_part():
    first, second = (
        make_overrides("beans", "rust", name="red dust", adviser="Ana"),
        make_overrides("bean", "Bean rust", adviser="Juma"),
    )
    advice = Adviser(load_language("en"), first, second).advice("bean", "bean_rust")
    assert (advice.name, advice.adviser, advice.now) == ("red dust", "Juma", ENGLISH.advice("bean", "rust").now)


def test_overrides_add_crops_and_names():
    adviser = Adviser(
        load_language("en"),
        make_overrides("cassava", "cmd", name="mosaic"),
        make_overrides("yams", "rot", now=("Dig",)),
    )
    assert (adviser.name("Cassava", "CMD"), adviser.advice("cassava", "cmd")) == ("mosaic", None)
    assert list_texts(adviser.advice("yam", "rot")) == ["", "", "Dig", ""]


def test_overrides_reach_statuses():
    adviser = Adviser(
        load_language("en"),
        make_overrides("any", "dark", adviser="Ana"),
        make_overrides("bean", "healthy", adviser="Juma"),
    )
    assert adviser.retake("poor_image", "dark").adviser == "Ana"
    assert adviser.advice("bean", "healthy").adviser == "Juma"
    assert adviser.advice("coffee", "healthy") == ENGLISH.advice("coffee", "healthy")
