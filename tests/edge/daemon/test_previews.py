import pytest

from edge.daemon.previews import combine_leaves
from edge.mqtt.commands import LeafVerdict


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


@pytest.mark.parametrize(
    ("leaves", "expected"),
    [
        ("healthy healthy unsure:unfamiliar", ("unsure", "unfamiliar")),
        ("unsure unsure:unfamiliar unsure:unfamiliar", ("unsure", "unfamiliar")),
        ("unsure:unfamiliar unsure unsure", ("unsure", None)),
        ("poor_image:dark poor_image:strange_light poor_image:strange_light", ("poor_image", "strange_light")),
    ],
)
def test_declined_plant_has_the_commonest_reason(leaves, expected):
    parts = [leaf.partition(":") for leaf in leaves.split()]
    plant = combine_leaves([LeafVerdict(status=status, reason=why or None, confidence=0.9) for status, _, why in parts])
    assert (plant.status, plant.reason) == expected
