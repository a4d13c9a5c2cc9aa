import json
import os

import pytest

from edge.errors import DataError
from tests.cli import leafedge
from tests.trainer.data.drawn_sets import labels_by_name, write_leaves
from trainer.data.inspection.findings import inspect
from trainer.data.readers.layout import read_data


def test_clutter_is_ignored_and_loose_photos_are_named(tmp_path, capsys):
    write_leaves(tmp_path, "Brown spot/a.JPG", "healthy/may/b.png", "healthy/._b.png", "__MACOSX/c.jpg", "loose.jpg")
    (tmp_path / ".DS_Store").touch()
    assert labels_by_name(read_data(tmp_path).train) == {"a.JPG": {"Brown spot"}, "b.png": {"healthy"}}
    assert "1 photo in no class folder (loose.jpg)" in capsys.readouterr().err


def test_labels_choose_classes(tmp_path):
    write_leaves(tmp_path, "rust/a.jpg", "scab/b.jpg", "healthy/c.jpg")
    assert read_data(tmp_path, labels=["scab", "Healthy"]).train.counts() == {"scab": 1, "healthy": 1}


def test_a_folder_without_labels_is_told_how_to_sort(tmp_path):
    with pytest.raises(DataError, match="no photos"):
        read_data(tmp_path)
    write_leaves(tmp_path, "a.jpg")
    with pytest.raises(DataError, match="one folder for each label"):
        read_data(tmp_path)


def read_counts(folder, *names):
    write_leaves(folder, *names)
    return {part: dataset.counts() for part, dataset in read_data(folder).parts().items()}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("bean/rust bean/healthy maize/rust", {"bean_healthy": 1, "bean_rust": 1, "maize_rust": 1}),
        ("bean/bean_rust maize/rust maize/background", {"bean_rust": 1, "background": 1, "maize_rust": 1}),
        ("bean/rust bean/healthy", {"healthy": 1, "rust": 1}),
        ("rust/plot1 rust/plot2 healthy/plot1", {"healthy": 1, "rust": 2}),
        ("rust/plot1 rust/plot2", {"rust": 2}),
        ("plot1/rust plot2/rust 2024-05/healthy", {"healthy": 1, "rust": 2}),
        ("diseased/rust diseased/blight healthy", {"diseased": 2, "healthy": 1}),
        ("Rice_leaf_diseases/blast Rice_leaf_diseases/smut", {"blast": 1, "smut": 1}),
        ("a/x b/x", {"a": 1, "b": 1}),
        ("a b more/a more/b", {"a": 2, "b": 2}),
        ("color/a color/b grayscale/a grayscale/b segmented/a segmented/b", {"a": 1, "b": 1}),
        ("rust healthy Unlabeled JPEGImages color", {"healthy": 1, "rust": 1}),
        ("rust healthy healthy.", {"healthy": 2, "rust": 1}),
    ],
)
def test_only_class_folders_become_labels(tmp_path, names, expected):
    assert read_counts(tmp_path, *(f"{name}/0.jpg" for name in names.split())) == {"train": expected}


def test_crops_and_parts_may_be_nested_either_way(tmp_path):
    expected = {"train": {"bean_rust": 1, "maize_rust": 1}, "val": {"bean_rust": 1}}
    assert (
        read_counts(tmp_path / "a", "train/bean/rust/0.jpg", "train/maize/rust/0.jpg", "val/bean/rust/0.jpg")
        == expected
    )
    assert (
        read_counts(tmp_path / "b", "bean/train/rust/0.jpg", "maize/train/rust/0.jpg", "bean/val/rust/0.jpg")
        == expected
    )


def test_a_nested_copy_of_the_set_is_left_out_and_named(tmp_path):
    for folder in (tmp_path, tmp_path / "Village"):
        write_leaves(folder, "Crop___rust/0.jpg", "Crop___rust/1.jpg", "Crop___healthy/0.jpg")
    splits = read_data(tmp_path)
    assert splits.train.counts() == {"Crop___healthy": 1, "Crop___rust": 2}
    assert "Village: left out 3 photos" in splits.notes[0]


def test_heat_maps_and_unreadable_folders_are_named(tmp_path, monkeypatch, capsys):
    write_leaves(
        tmp_path, "rust/a.jpg", "rust/a.heatmap.jpg", "rust/locked/b.jpg", "marked/c.heatmap.jpg", "scab/d.jpg"
    )
    scandir = os.scandir

    def refuse_locked(path):  # Permissions would not stop root.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse_locked)
    findings = inspect(tmp_path)
    assert labels_by_name(findings.dataset) == {"a.jpg": {"rust"}, "d.jpg": {"scab"}}
    assert "locked: Permission denied" in findings.unreadable[0]
    stderr = capsys.readouterr().err
    assert "left out 2 heat maps" in stderr
    assert "locked: Permission denied" in stderr


def test_labels_with_a_comma_can_be_chosen(tmp_path):
    write_leaves(tmp_path, "Pepper,_bell___healthy/0.jpg", "Pepper, bell spot/0.jpg", "Bean___rust/0.jpg")
    result = leafedge("inspect", tmp_path, "--json", "--labels", 'Pepper,_bell___healthy,"Pepper, bell spot"')
    assert list(json.loads(result.stdout)["labels"]) == ["Pepper,_bell___healthy", "Pepper, bell spot"]
