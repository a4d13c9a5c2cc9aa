"""The photos of `train --from`: a fixed camera's frames, and photos that are given again."""

import shutil

import numpy as np
import pytest

from edge.vision.framing import Framing
from edge.vision.resize import resize
from tests.trainer.data.drawn_sets import get_leaf, labels_by_name, save_photo, write_leaves
from trainer.data.cache import cache_photos
from trainer.data.earlier import EarlierPhotos
from trainer.data.inspection.findings import inspect
from trainer.data.readers.layout import read_training_data

FRAMING = Framing((64, 64), "pad")


def save_frames(folder, names, seed=0):
    """Save frames of one scene, which differ only by the sensor's noise."""
    rng = np.random.default_rng(seed)
    scene = resize(get_leaf(50), (240, 180))
    return [
        save_photo(folder / name, (scene + rng.normal(0, 3, scene.shape)).clip(0, 255).astype(np.uint8))
        for name in names
    ]


def start_run(folder, data, earlier=None):
    """Divide and copy the photos as training does. Return them as a run's, and each side's labels by name."""
    parts = read_training_data(data, None, share=0.25, seed=0, earlier=earlier)
    known = earlier.sources if earlier else {}
    copies, sources, sides = [], {}, []
    for name, part in zip(("train", "val"), parts, strict=True):
        originals, cached = cache_photos(part, folder / name, FRAMING, exact=name == "val")
        names = [known.get(photo, str(photo)) for photo in originals.photos]
        sources |= dict(zip(cached.photos, names, strict=True))
        copies.append(cached)
        sides.append({source.rpartition("/")[2]: cached.labels_of(row) for row, source in enumerate(names)})
    return EarlierPhotos(*copies, FRAMING, sources), *sides


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    write_leaves(
        folder / "data", *(f"{label}/{label}{number}.jpg" for label in ("healthy", "rust") for number in range(4))
    )
    return start_run(folder / "run", folder / "data")


def test_no_frame_of_a_fixed_camera_is_lost(lab, tmp_path):
    save_frames(
        tmp_path / "may", [f"{label}/{label}-may{number}.jpg" for label in ("healthy", "rust") for number in range(5)]
    )
    first, train, val = start_run(tmp_path / "first", tmp_path / "may", lab[0])
    assert len(train) + len(val) == 8 + 10
    save_frames(tmp_path / "june", ["rust/june.jpg"], seed=1)
    _, new_train, new_val = start_run(tmp_path / "second", tmp_path / "june", first)
    assert (new_train, new_val) == (train | {"june.jpg": ("rust",)}, val)


@pytest.mark.parametrize(
    "name", ["bed_collected_2026050{day}-10000{number}-0a1b2c3d-{day}{number}-healthy_ab", "2026-05-0{day} {number}"]
)
def test_a_cameras_frames_are_split_by_day_and_later_ones_follow_their_day(lab, tmp_path, name):
    def name_frames(numbers):
        days = range(1, 5)
        return [f"{('healthy', 'rust')[n % 2]}/{name.format(day=day, number=n)}.jpg" for day in days for n in numbers]

    def find_days(side):
        return {photo.partition("2026")[2].replace("-", "")[:4] for photo in side} - {""}

    save_frames(tmp_path / "field", name_frames(range(4)))
    findings = inspect(tmp_path / "field")
    assert (findings.copies, findings.conflicts, len(findings.bursts)) == ((), (), 4)
    first, train, val = start_run(tmp_path / "first", tmp_path / "field", lab[0])
    assert (len(find_days(train)), len(find_days(val)), len(train) + len(val)) == (3, 1, 8 + 16)
    save_frames(tmp_path / "more", name_frames([4, 5]), seed=1)
    _, new_train, new_val = start_run(tmp_path / "second", tmp_path / "more", first)
    assert (find_days(new_train), find_days(new_val)) == (find_days(train), find_days(val))
    assert len(new_train) + len(new_val) == 8 + 16 + 8


def test_a_corrected_photo_keeps_its_side_even_two_runs_later_with_its_original_gone(tmp_path, capsys):
    write_leaves(tmp_path / "lab", "train/healthy/a.jpg", "val/healthy/b.jpg")
    for seed, name in enumerate(["train/rust/t.jpg", "val/rust/v.jpg"], 10):
        save_photo(tmp_path / "lab" / name, resize(get_leaf(seed), (640, 480)))
    first, _, _ = start_run(tmp_path / "first", tmp_path / "lab")
    write_leaves(tmp_path / "more", "scab/c.jpg", first=20)
    second, _, _ = start_run(tmp_path / "second", tmp_path / "more", first)
    (corrected := tmp_path / "field/scab").mkdir(parents=True)
    for photo in list(tmp_path.glob("lab/*/rust/*")):
        shutil.move(photo, corrected / f"again-{photo.name}")
    (corrected / "broken.jpg").write_text("no photo")

    train, val = read_training_data(tmp_path / "field", None, share=0.25, seed=0, earlier=second)
    assert (train.counts(), labels_by_name(train)["again-t.jpg"]) == ({"healthy": 1, "rust": 0, "scab": 2}, {"scab"})
    assert (val.counts(), labels_by_name(val)["again-v.jpg"]) == ({"healthy": 1, "rust": 0, "scab": 1}, {"scab"})
    stderr = capsys.readouterr().err
    assert "for 2 photos: again-t.jpg, again-v.jpg" in stderr
    assert "broken.jpg" in stderr
