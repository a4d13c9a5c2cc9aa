"""Holding photos out for validation."""

import numpy as np

from trainer.data.dataset import Dataset


def hold_out(dataset: Dataset, share: float, *, seed: int) -> tuple[Dataset, Dataset]:
    """The photos to train on, and `share` of every label's photos to validate on."""
    rng = np.random.default_rng(seed)
    held = np.zeros(len(dataset), bool)
    for present in dataset.targets.T:
        rows = rng.permutation(np.flatnonzero(present))
        held[rows[: min(len(rows) - 1, max(1, round(share * len(rows))))]] = True
    return dataset.take(np.flatnonzero(~held)), dataset.take(np.flatnonzero(held))
