from pathlib import Path

import numpy as np
import pytest

from trainer.data.dataset import Dataset, concatenate_datasets, find_label, select_labels


def make_set(*labels):
    return Dataset(tuple(map(Path, labels)), labels, np.eye(len(labels), dtype=bool))


@pytest.mark.parametrize("label", ["brownspot", "BrownSpot", "brown_spot", " Brown - spot"])
def test_a_label_is_found_in_any_spelling(label):
    assert find_label(label, ["blast", "Brown spot"]) == "Brown spot"


@pytest.mark.parametrize(("label", "other"), [("grade 1-2", "grade 12"), ("1.5", "15"), ("brown spot", "brown spots")])
def test_different_labels_stay_apart(label, other):
    assert find_label(label, [other]) is None


def test_a_model_with_two_spellings_keeps_both():
    photos = make_set("Brown spot", "BrownSpot").relabel(["brownspot", "brown_spot"])
    assert photos.targets.tolist() == [[False, True], [True, False]]
    assert concatenate_datasets([photos, make_set("blast")]).labels == ("brownspot", "brown_spot", "blast")


def test_sets_are_joined_and_labels_chosen_in_any_spelling():
    joined = concatenate_datasets([make_set("Brown spot", "blast"), make_set("brownspot")])
    assert joined.counts() == {"Brown spot": 2, "blast": 1}
    assert select_labels(Path(), joined, ["brownspot", "Brown Spot"]).counts() == {"Brown spot": 2}
