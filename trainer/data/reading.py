"""Reading DATA: a folder of class folders, or a folder of split folders that hold class folders."""

from pathlib import Path
from typing import Literal

import numpy as np

from edge.errors import DataError
from edge.vision.photo import find_photos, is_clutter
from trainer.data.dataset import Dataset, Splits, joined
from trainer.data.splitting import hold_out

_SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


def read_data(path: Path) -> Splits:
    if not path.is_dir():
        raise DataError(f"{path}: not a folder; give one that holds a folder of photos for each label")
    parts = {_SPLIT_NAMES.get(folder.name.lower()): folder for folder in _subfolders(path)}
    if "train" not in parts:
        return Splits(_read_classes(path))
    return Splits(**{name: _read_classes(folder) for name, folder in parts.items() if name})


def _subfolders(path: Path) -> list[Path]:
    return sorted(
        folder
        for folder in path.iterdir()
        if folder.is_dir() and not is_clutter(folder.name) and not (folder / "run.json").exists()
    )


def _read_classes(path: Path) -> Dataset:
    classes = []
    for folder in _subfolders(path):
        if photos := tuple(find_photos(folder)):
            classes.append(Dataset(photos, (folder.name,), np.ones((len(photos), 1), bool)))
    if not classes:
        raise DataError(
            f"{path}: no class folders with photos; sort the photos into one folder for each label"
        )
    return joined(classes)


def training_data(data: Path, val: Path | None, *, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """Photos to train on and to validate on: those of `val`, else the set's own, else `share` held out."""
    splits = read_data(data)
    held = read_part(val, "val") if val else splits.val
    return (splits.train, held) if held else hold_out(splits.train, share, seed=seed)


def read_part(path: Path, part: Literal["val", "test"]) -> Dataset:
    """The photos to measure on: all of an undivided set, or this part of a divided one."""
    splits = read_data(path)
    return (splits.test if part == "test" else splits.val) or splits.val or splits.test or splits.train


def crop_name(data: Path) -> str:
    """A guess at the crop from where its photos are, such as `beans` for `beans/train`."""
    path = data.resolve()
    return (path.parent if path.stem.lower() in _SPLIT_NAMES else path).stem
