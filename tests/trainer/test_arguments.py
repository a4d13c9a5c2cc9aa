import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainer.arguments import format_labels, parse_labels


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (" rust, healthy,,", ["rust", "healthy"]),
        ("Pepper,_bell___healthy,Pepper,_bell___spot", ["Pepper,_bell___healthy", "Pepper,_bell___spot"]),
        ('"Pepper, bell", rust,"a,b"', ["Pepper, bell", "rust", "a,b"]),
        ('5" spot,rust', ['5" spot', "rust"]),
    ],
)
def test_a_label_may_hold_a_comma(text, labels):
    assert parse_labels(text, "labels") == labels


@given(st.lists(st.text("a,_ ", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_formatted_labels_read_back(labels):
    assert parse_labels(format_labels(labels), "labels") == labels
