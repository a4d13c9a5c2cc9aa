import pytest

from edge.daemon.previews import combine_leaves
from edge.mqtt.messages import LeafVerdict


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ("healthy healthy diseased", "diseased"),
        ("healthy no_leaf", "healthy"),
        ("healthy healthy unsure", "unsure"),
        ("healthy poor_image poor_image", "poor_image"),
        ("no_leaf", "no_leaf"),
    ],
)
def test_leaves_add_up_to_a_plant(statuses, expected):
    leaves = [
        LeafVerdict(status=status, labels=("rust",) if status == "diseased" else (), confidence=0.9)
        for status in statuses.split()
    ]
    assert combine_leaves(leaves).status == expected
