import pytest

from edge.hub.errors import RequestError
from edge.hub.labelling.answers import resolve_disease

KNOWN = {"bean_rust": "roya del frijol", "Halo blight": "halo blight"}


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Bean Rust.", "bean_rust"),
        ("Roya del  frijol", "bean_rust"),
        ("halo-blight", "Halo blight"),
        (" White\nmould ", "White mould"),
        ("झुलसा", "झुलसा"),
    ],
)
def test_another_spelling_is_the_same_disease(text, label):
    assert resolve_disease(text, KNOWN) == label


@pytest.mark.parametrize("text", ["", "  ", "12", "../x", "=cmd()", "a, b", "x" * 41, "Healthy", "No leaf", "test"])
def test_name_that_training_would_misread_is_refused(text):
    with pytest.raises(RequestError):
        resolve_disease(text, KNOWN)
