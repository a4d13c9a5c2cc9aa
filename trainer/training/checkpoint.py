"""Where a run stands after each epoch, kept so that an interrupted one can go on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge.system.files import atomic_write


class Epoch(msgspec.Struct, frozen=True):
    loss: float
    accuracy: float
    val_loss: float
    val_accuracy: float
    rate: float
    seconds: float


@dataclass
class Checkpoint:
    history: list[Epoch] = field(default_factory=list)
    latest: Sequence[NDArray] = ()
    """The network's variables, then the optimizer's."""
    best: Sequence[NDArray] = ()
    """The network's variables after the epoch with the lowest validation loss."""

    def save(self, path: Path) -> None:
        history = np.frombuffer(msgspec.json.encode([len(self.latest), self.history]), np.uint8)
        with atomic_write(path) as draft:
            np.savez(draft, history, *self.latest, *self.best)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        with np.load(path) as stored:
            header, *arrays = (stored[name] for name in stored.files)
        count, history = msgspec.json.decode(header.tobytes(), type=tuple[int, list[Epoch]])
        return cls(history, arrays[:count], arrays[count:])


def best_epoch(history: Sequence[Epoch]) -> int:
    """Loss picks the checkpoint: on a small validation set, accuracy moves in steps too coarse to choose by."""
    return min(range(len(history)), key=lambda epoch: history[epoch].val_loss)
