import re
from typing import get_args

import pytest

from edge.advice import AdviceOverrides, Adviser, language_codes, load_language
from edge.advice.entries import AdviceEntry
from edge.advice.spelling import STATUS_BY_REASON, STATUSES
from edge.vision.diagnosis import Reason

# As each data set spells them.
LABELS = {
    "beans": ["angular_leaf_spot", "bean_rust", "healthy"],
    "blackgram": ["anthracnose", "healthy", "leaf_crinkle", "powdery_mildew", "yellow_mosaic"],
    "apple-lab": ["frog_eye_leaf_spot", "healthy", "rust", "scab"],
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
FULLY_TRANSLATED = ("beans", "blackgram", "apple-lab", "coffee")
PLANTVILLAGE_NAMES = {
    "Apple___Apple_scab": "apple scab",
    "Apple___Black_rot": "apple black rot",
    "Apple___Cedar_apple_rust": "cedar apple rust",
    "Apple___healthy": "healthy",
    "Potato___Early_blight": "potato early blight",
    "Potato___Late_blight": "potato late blight",
    "Potato___healthy": "healthy",
    "Tomato___Bacterial_spot": "tomato bacterial spot",
    "Tomato___Early_blight": "early blight",
    "Tomato___Late_blight": "late blight",
    "Tomato___Leaf_Mold": "tomato leaf mould",
    "Tomato___Septoria_leaf_spot": "septoria leaf spot",
    "Tomato___Spider_mites Two-spotted_spider_mite": "spider mite damage",
    "Tomato___Target_Spot": "tomato target spot",
    "Tomato___Tomato_Yellow_Leaf_Curl_Virus": "tomato yellow leaf curl virus",
    "Tomato___Tomato_mosaic_virus": "tomato mosaic virus",
    "Tomato___healthy": "healthy",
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
            assert advice.language in ({code} if crop in FULLY_TRANSLATED else {code, "en"})


@pytest.mark.parametrize("crop", ["photos", "plantvillage", "color", "apple-lab", "tomato", "potato", ""])
def test_plantvillage_label_finds_its_own_crop_whatever_the_models_is(crop):
    assert {label: ENGLISH.advice(crop, label).name for label in PLANTVILLAGE_NAMES} == PLANTVILLAGE_NAMES


@pytest.mark.parametrize("code", language_codes())
def test_plantvillage_diseases_each_have_their_own_translated_advice(code):
    adviser = Adviser(load_language(code))
    found = [adviser.advice("photos", label) for label, name in PLANTVILLAGE_NAMES.items() if name != "healthy"]
    assert len({advice.name for advice in found}) == len({advice.now for advice in found}) == 14
    for advice in found:
        assert advice.language == code and all(list_texts(advice))
        assert not re.search(r"\d", " ".join(list_texts(advice)))


@pytest.mark.parametrize("code", language_codes())
def test_each_status_and_reason_has_its_own_advice(code):
    adviser = Adviser(load_language(code))
    found = [adviser.retake(status) for status in STATUSES]
    found += [adviser.retake(status, reason) for reason, status in STATUS_BY_REASON.items()]
    assert set(get_args(Reason)) <= set(STATUS_BY_REASON)
    assert len({advice.name for advice in found}) == len({advice.now for advice in found}) == 12
    assert all(advice.language == code and all(list_texts(advice)) for advice in found)


def test_retake_with_an_unknown_status_or_reason_is_general():
    assert ENGLISH.retake("poor_image", "foggy") == ENGLISH.retake("upside_down") == ENGLISH.retake("poor_image")
    assert ENGLISH.retake("no_leaf", "dark") == ENGLISH.retake("no_leaf")
    assert ENGLISH.retake("unsure", "foggy") == ENGLISH.retake("unsure")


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
        ("photos", "Blueberry___healthy", "healthy"),
        ("photos", "Tomato_healthy", "healthy"),
        ("photos", "Tomato_Early_blight", "early blight"),
        ("photos", "Potato early blight", "potato early blight"),
        ("potatoes", "Early_blight", "potato early blight"),
        ("PlantVillage", "Tomato__Tomato_YellowLeaf__Curl_Virus", "tomato yellow leaf curl virus"),
        ("PlantVillage", "Tomato_Spider_mites_Two_spotted_spider_mite", "spider mite damage"),
        ("PlantVillage", "Tomato__Target_Spot", "tomato target spot"),
        ("plantvillage-tomato-color", "Leaf mould", "tomato leaf mould"),
        ("apple-field", "scab", "apple scab"),
        ("Black gram", "black_gram_anthracnose", "black gram anthracnose"),
        ("urad", "Yellow Mosaic Virus", "black gram yellow mosaic"),
    ],
)
def test_lookup_forgives_spelling(crop, label, name):
    assert ENGLISH.name(crop, label) == ENGLISH.advice(crop, label).name == name


@pytest.mark.parametrize(
    ("crop", "label"),
    [
        *((crop, "rust") for crop in ("wheat", "soya bean", "coffee bean", "custard apple", "pathology", "", "any")),
        ("coffee", "bean_rust"),
        ("field bean", "rust"),
        ("photos", "early_blight"),
        ("photos", "sweet_potato_early_blight"),
        ("potato", "Tomato_spotted_wilt_virus"),
        ("bean", "halo_blight"),
        ("bean", "not_healthy"),
        ("bean", "dark"),
        ("bean", "{0.real}"),
    ],
)
def test_unknown_crop_or_label_gets_only_its_name(crop, label):
    assert ENGLISH.advice(crop, label) is None
    assert ENGLISH.name(crop, label) == label.replace("_", " ")


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("Tomato___Tomato_brown_rugose_fruit_virus", "Tomato brown rugose fruit virus"),
        ("Tomato__Tomato_chlorosis_virus", "Tomato chlorosis virus"),
        ("Cassava___Cassava_mosaic", "Cassava mosaic"),
        ("Grape___Black_rot", "Grape Black rot"),
        ("Pepper,_bell___Bacterial_spot", "Pepper, bell Bacterial spot"),
        ("Sweet_potato___Early_blight", "Sweet potato Early blight"),
    ],
)
def test_label_with_no_entry_names_its_crop_once(label, name):
    for crop in ("photos", "tomato", "apple"):
        assert (ENGLISH.name(crop, label), ENGLISH.advice(crop, label)) == (name, None)


def test_overrides_reach_a_label_by_its_own_crop_or_by_the_models():
    by_label = make_overrides("potato", "early_blight", what="Spots.", adviser="Ana")
    by_model = make_overrides("photos", "Potato___Early_blight", adviser="Juma")
    adviser = Adviser(load_language("en"), by_label, by_model)
    advice = adviser.advice("photos", "Potato___Early_blight")
    assert (advice.what, advice.adviser) == ("Spots.", "Juma")
    assert adviser.advice("potato", "early_blight").adviser == "Ana"
    assert adviser.advice("photos", "Tomato___Early_blight") == ENGLISH.advice("tomato", "early_blight")


def test_crop_name_is_translated_or_kept():
    swahili = Adviser(load_language("sw"))
    assert [swahili.crop_name(crop) for crop in ("beans", "sweet_potato")] == ["maharage", "sweet potato"]


def test_untranslated_advice_says_it_is_english():
    spanish = load_language("es")
    advice = Adviser(spanish).advice("tomato", "leaf_miner")
    assert (advice.name, advice.language) == ("minador de la hoja del tomate", "en")
    partly = make_overrides("tomato", "leaf_miner", what="a", confirm="b", now=("c",))
    assert Adviser(spanish, partly).advice("tomato", "leaf_miner").language == "en"
    rest = make_overrides("tomato", "leaf_miner", adviser="d")
    assert Adviser(spanish, partly, rest).advice("tomato", "leaf_miner").language == "es"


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
