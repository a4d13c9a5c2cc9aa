import pytest

from edge.updates.crops import ModelInfo, find_crop_refusal, is_same_crop
from edge.updates.protocol import compute_crop_key


def describe(text):
    crop, diseases = text.split(": ")
    return ModelInfo(name=crop, crop=crop, diseases=tuple(diseases.split()))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("bean: bean_rust", "Beans-2024: Rust mosaic", True),
        ("tomato: early_blight leaf_miner", "tomato: early_blight mosaic", True),
        ("tomato: early_blight", "tomato: leaf_blast", False),
        ("tomato: early_blight late_blight", "potato: early_blight late_blight", False),
        ("photos: blast hispa", "Photos: hispa blast", True),
        ("photos: blast hispa", "photos: early_blight", False),
        ("photos: early late", "photos: early late septoria", False),
        ("train_v2: early late", "train_v2: early late septoria", False),
        ("photos: early_blight", "tomato: early_blight", False),
        ("cassava: mosaic streak", "cassava: mosaic streak mite", True),
        ("kwetu: rust", "kwetu: rust scab black_rot", False),
        ("kwetu: rust miner", "kwetu: rust scab", False),
    ],
)
def test_name_is_trusted_only_as_far_as_the_labels_bear_it_out(first, second, expected):
    first, second = describe(first), describe(second)
    assert is_same_crop(first, second) == is_same_crop(second, first) == expected
    assert expected or compute_crop_key(first) != compute_crop_key(second)


def test_refusal_shows_the_labels_if_the_names_are_equal():
    refusal = find_crop_refusal(describe("photos: a b c d e"), describe("photos: blast"), by_name=True)
    assert refusal.startswith("it is for photos (a, b, c and 2 more), and the device is on photos (blast)")
    assert "--change-crop" in refusal
