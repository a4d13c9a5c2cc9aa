from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.errors import DataError
from tests.trainer.data.drawn_sets import get_leaf, labels_by_name, make_dataset, save_photo, write_leaves
from trainer.data.cache import drop_unreadable
from trainer.data.inspection.findings import inspect
from trainer.data.readers.layout import read_training_data
from trainer.data.split import group_rows, hold_out, make_folds


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return write_leaves(tmp_path_factory.mktemp("leaves"), *(f"{number}.jpg" for number in range(60)))


def test_hold_out_is_stratified_and_seeded(photos):
    dataset = make_dataset(photos, ["a"] * 37 + ["b"] * 20 + ["c"] * 2 + ["d"])
    val = hold_out(dataset, 0.2, seed=1)[1]
    assert val.counts() == {"a": 7, "b": 4, "c": 1, "d": 0}
    assert val.photos == hold_out(dataset, 0.2, seed=1)[1].photos != hold_out(dataset, 0.2, seed=2)[1].photos


def test_photos_with_several_labels_or_none_are_stratified_too(photos):
    val = hold_out(make_dataset(photos, ["a"] * 25 + ["ab"] * 10 + ["b"] * 5 + [""] * 20), 0.2, seed=0)[1]
    assert (val.counts(), (~val.targets.any(axis=1)).sum()) == ({"a": 7, "b": 3}, 4)


@settings(max_examples=25)
@given(
    rows=st.lists(
        st.tuples(st.sampled_from(["a", "b", "ab", "c"]), st.sampled_from(["", "", "x", "y", "z"])),
        min_size=1,
        max_size=14,
    ),
    share=st.floats(0.05, 0.95),
    seed=st.integers(0, 99),
)
def test_a_split_loses_nothing_and_keeps_groups_whole(photos, rows, share, seed):
    labels, groups = zip(*rows, strict=True)
    dataset = replace(make_dataset(photos[: len(rows)], labels), groups=groups)
    train, val = hold_out(dataset, share, seed=seed)
    assert (labels_by_name(train) | labels_by_name(val), len(train) + len(val)) == (
        labels_by_name(dataset),
        len(dataset),
    )
    assert set(train.groups) & set(val.groups) <= {""}
    assert all(train.counts().values())


def test_two_large_groups_go_one_to_each_side(photos):
    train, val = hold_out(replace(make_dataset(photos[:20]), groups=("x", "y") * 10), 0.1, seed=0)
    assert (len(train), len(val)) == (10, 10)


def test_folds_validate_each_photo_once_and_keep_copies_together(photos, tmp_path):
    flipped = [save_photo(tmp_path / f"{seed}.jpg", np.fliplr(get_leaf(seed))) for seed in range(15)]
    dataset = make_dataset([*photos[:15], *flipped], (["a"] * 9 + ["b"] * 6) * 2)
    pairs = make_folds(dataset, 3, seed=0)
    assert sorted(photo for _, val in pairs for photo in val.photos) == sorted(dataset.photos)
    for train, val in pairs:
        assert val.counts() == {"a": 6, "b": 4}
        assert not set(labels_by_name(train)) & set(labels_by_name(val))
    with pytest.raises(DataError, match="15 independent photos"):
        make_folds(dataset, 16, seed=0)


def test_unreadable_photos_stay_in_training_to_be_listed(photos, tmp_path, capsys):
    (tmp_path / "broken.jpg").write_bytes(photos[0].read_bytes()[:900])
    train, val = hold_out(make_dataset([tmp_path / "broken.jpg", tmp_path / "gone.jpg", *photos[:4]]), 0.5, seed=0)
    assert len(drop_unreadable(train)) == len(val) == 2
    stderr = capsys.readouterr().err
    assert "broken.jpg" in stderr
    assert "gone.jpg" in stderr


def test_copies_of_validation_photos_leave_training(tmp_path, capsys):
    write_leaves(tmp_path, "val/rust/a.jpg", "train/rust/b.jpg", "train/scab/c.jpg")
    save_photo(tmp_path / "train/rust/again.png", get_leaf(0))
    train, val = read_training_data(tmp_path, None, share=0.2, seed=0)
    assert (set(labels_by_name(train)), set(labels_by_name(val))) == ({"b.jpg", "c.jpg"}, {"a.jpg"})
    assert "again.png" in capsys.readouterr().err
    with pytest.raises(DataError, match="every training photo"):
        read_training_data(tmp_path / "train", tmp_path / "train", share=0.2, seed=0)


def test_sets_are_joined_each_with_its_own_validation(tmp_path):
    write_leaves(tmp_path / "old", "train/rust/a.jpg", "val/rust/b.jpg")
    write_leaves(tmp_path / "new", "Rust/c.jpg", "Rust/d.jpg", "scab/e.jpg", "scab/f.jpg", first=2)
    write_leaves(tmp_path / "field", "scab/g.jpg", first=6)
    sets = [tmp_path / "old", tmp_path / "new"]
    train, val = read_training_data(sets, None, share=0.5, seed=0)
    assert train.counts() == val.counts() == {"rust": 2, "scab": 1}
    train, val = read_training_data(sets, tmp_path / "field", share=0.5, seed=0, labels=["scab", "rust"])
    assert (train.counts(), list(labels_by_name(val))) == ({"scab": 2, "rust": 3}, ["g.jpg"])


def test_a_healthy_folder_joins_a_set_where_healthy_is_all_zeros(tmp_path):
    write_leaves(tmp_path / "lab", "1.jpg", "2.jpg")
    (tmp_path / "lab" / "train.csv").write_text("id,rust,miner\n1,1,1\n2,0,0\n")
    write_leaves(tmp_path / "field", "healthy/3.jpg", "healthy/4.jpg", first=2)
    train, val = read_training_data([tmp_path / "lab", tmp_path / "field"], None, share=0.5, seed=0)
    assert train.labels == val.labels == ("rust", "miner")
    assert (labels_by_name(train) | labels_by_name(val))["3.jpg"] == set()


def test_a_set_too_small_to_split_says_so(tmp_path):
    write_leaves(tmp_path, "rust/a.jpg", "scab/b.jpg")
    with pytest.raises(DataError, match="--val"):
        read_training_data(tmp_path, None, share=0.2, seed=0)


def test_reshots_do_not_chain_a_whole_set():
    assert max(map(len, group_rows(range(40), [], [(row, row + 1) for row in range(39)]))) == 10


@pytest.mark.parametrize("suffixes", [("_jpg.rf.0a1b", "_jpg.rf.9f8e"), ("", "_new30degFlipLR"), ("_90deg", "_flipTB")])
def test_augmented_copies_stay_on_one_side_and_are_listed(tmp_path, suffixes):
    names = [f"{label}/leaf {n}{suffix}.jpg" for label in ("healthy", "rust") for n in range(3) for suffix in suffixes]
    write_leaves(tmp_path, *names)
    findings = inspect(tmp_path)
    assert (sorted(map(len, findings.copies)), findings.conflicts) == ([2] * 6, ())
    assert "6 sets of copies, so only 6 of the 12 photos are distinct" in str(findings)
    _, val = read_training_data(tmp_path, None, share=0.34, seed=0)
    assert (len(val), len({(photo.parent, photo.name[:6]) for photo in val.photos})) == (4, 2)


@pytest.mark.parametrize(("leaked", "expected"), [(1, (11, 1)), (6, (14, 4))])
def test_augmented_copies_across_a_sets_own_parts(tmp_path, leaked, expected, capsys):
    write_leaves(tmp_path / "train", *(f"rust/p{number}_jpg.rf.aa.jpg" for number in range(12)))
    write_leaves(tmp_path / "valid", *(f"rust/p{number}_jpg.rf.bb.jpg" for number in range(leaked)), first=12)
    train, val = read_training_data(tmp_path, None, share=0.22, seed=0)
    assert (len(train), len(val)) == expected
    assert not {photo.name[:3] for photo in train.photos} & {photo.name[:3] for photo in val.photos}
    assert "validation" in capsys.readouterr().err
