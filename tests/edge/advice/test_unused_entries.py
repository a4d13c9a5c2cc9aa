from pathlib import Path

import pytest

from edge.advice import read_advice
from edge.advice.overrides import find_unused_entries

MODEL_LABELS = [
    ("cassava", "mosaic"),
    ("beans", "bean_rust"),
    ("photos", "Potato___Early_blight"),
    ("beans", "healthy"),
]


def find_unused(crop, label):
    return find_unused_entries(read_advice(Path("a"), f"{crop}:\n  {label}: {{what: x}}".encode()), MODEL_LABELS)


@pytest.mark.parametrize(
    ("crop", "label"), [("Cassava", "Mosaic"), ("bean", "rust"), ("potato", "early blight"), ("any", "dark")]
)
def test_entry_that_a_model_shows_is_in_use(crop, label):
    assert find_unused(crop, label) == []


@pytest.mark.parametrize(
    ("crop", "label", "meant"),
    [
        ("cassava", "mosiac", "'mosaic' under 'cassava'"),
        ("casava", "mosaic", "'mosaic' under 'cassava'"),
        ("bean", "rsut", "'bean_rust' under 'beans'"),
        ("baen", "bean_rust", "'bean_rust' under 'beans'"),
        ("tomato", "erly_blight", "'early blight' under 'tomato'"),
        ("tomato", "early_blight", None),
        ("tomato", "bacterial_wilt", None),
        ("wheat", "rust", None),
    ],
)
def test_entry_that_is_never_shown_is_named_with_what_it_may_mean(crop, label, meant):
    assert find_unused(crop, label) == [(crop, label, meant, bool(meant) and crop != "tomato")]
