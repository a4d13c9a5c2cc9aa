"""The state of training, saved after each epoch so that an interrupted run can resume."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge.system.files import atomic_write
from trainer.run import EpochRecord


@dataclass
class Checkpoint:
    """The epochs so far, with the weights of the latest one and of the best one."""

    history: list[EpochRecord] = field(default_factory=list)
    latest: Sequence[NDArray] = ()
    """The network's variables, then the optimizer's."""
    best: Sequence[NDArray] = ()
    """The network's variables after the epoch with the lowest validation loss."""

    def save(self, path: Path) -> None:
        """Write one `.npz` file, whose first array is a JSON header."""
        header = np.frombuffer(msgspec.json.encode([len(self.latest), self.history]), np.uint8)
        with atomic_write(path) as draft:
            np.savez(draft, header, *self.latest, *self.best)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        with np.load(path) as stored:
            header, *arrays = (stored[name] for name in stored.files)
        latest_count, history = msgspec.json.decode(header.tobytes(), type=tuple[int, list[EpochRecord]])
        return cls(history, arrays[:latest_count], arrays[latest_count:])
