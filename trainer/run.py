"""A run folder, which holds all that training made and that `convert` needs, wherever the folder is moved.

run.json        the settings, the task and, once training has ended, its history
photos.json     the training and validation photos, with their labels and where they came from
photos/         small copies of them
checkpoints/    the last epoch, while training is unfinished
model.keras     the best epoch
"""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
import numpy as np

from edge.errors import DataError, ModelError
from edge.system.files import atomic_write
from edge.system.versioned import NewerFormatError, decode_versioned
from edge.vision.card import Task
from edge.vision.labels import add_background_labels
from trainer.data.dataset import Dataset
from trainer.recipes.schema import Recipe, TrainingConfig

FORMAT = 3
RunPart = Literal["train", "val", "tiles", "background", "unlabelled", "held_out", "pseudo_labelled"]
"""All but the first two are only in a field run. `tiles` and `background` are the parts of its healthy canopies with
and without leaves. `held_out` are unlabelled photos that were not trained on. They and `pseudo_labelled` have the
finished network's own labels."""
_Document = TypeVar("_Document")


class EpochRecord(msgspec.Struct, frozen=True):
    """One epoch's metrics, as `run.json` stores them."""

    loss: float
    accuracy: float
    val_loss: float
    val_accuracy: float
    rate: float
    """The learning rate of the epoch's last step."""
    seconds: float


def find_best_epoch(history: Sequence[EpochRecord]) -> int:
    """Return the index of the epoch with the lowest validation loss.

    On a small validation set, accuracy moves in steps that are too coarse to choose by.
    """
    return min(range(len(history)), key=lambda epoch: history[epoch].val_loss)


def find_kept_epoch(history: Sequence[EpochRecord], config: TrainingConfig) -> int:
    return len(history) - 1 if config.keep == "last" else find_best_epoch(history)


class RunSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The content of `run.json`."""

    format: int = FORMAT
    recipe: Recipe
    task: Task
    data_digest: str = msgspec.field(name="data")
    """A digest of the photos' names and labels, which tells whether a repeated command has the same photos."""
    teacher: str | None = None
    earlier: str | None = None
    """The run that this one started from, with `--from`."""
    versions: dict[str, str]
    history: tuple[EpochRecord, ...] = ()
    """Empty until training has ended."""
    fold_accuracies: tuple[float, ...] = msgspec.field(default=(), name="folds")
    """Empty unless the recipe cross-validates."""


class PhotoRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """One photo in `photos.json`."""

    file: str
    """The path of the small copy, relative to the run folder."""
    source: str
    """The absolute path of the original."""
    labels: tuple[str, ...]
    field: bool = False
    """Whether `--from` added it, in this run or an earlier one."""
    canopy: bool = False
    """Whether it shows many leaves, so that it is no example of a close-up."""


@dataclass(frozen=True)
class Run:
    """Reads and writes the files of one run folder, which need not exist yet."""

    folder: Path

    @property
    def model(self) -> Path:
        return self.folder / "model.keras"

    def checkpoint_path(self, fold: int = 0) -> Path:
        """Return where a fold keeps its checkpoint. Folds count from 1, and 0 is the run's own network."""
        return self.folder / "checkpoints" / f"{fold}.npz"

    def exists(self) -> bool:
        return (self.folder / "run.json").is_file()

    def read_settings(self) -> RunSettings:
        try:
            settings = self._read("run.json", partial(decode_versioned, kind=RunSettings, newest=FORMAT))
        except NewerFormatError as error:
            raise ModelError(f"{self.folder}: {error}") from None
        if settings.format == 1:
            settings = _complete_format_1(settings)
        return _complete_format_2(settings) if settings.format <= 2 else settings

    def read_finished_settings(self) -> RunSettings:
        """Return the settings of a run whose training has ended, and raise `ModelError` for any other."""
        settings = self.read_settings()
        if not settings.history:
            raise ModelError(f"{self.folder}: training has not ended; repeat its `leafedge train` command")
        return settings

    def save_settings(self, settings: RunSettings) -> None:
        self._write("run.json", msgspec.json.format(msgspec.json.encode(settings)))

    def finish(self, settings: RunSettings) -> None:
        """Save the final settings with their history, and delete the checkpoints."""
        self.save_settings(settings)
        shutil.rmtree(self.checkpoint_path().parent)

    def check_resumable(self, settings: RunSettings) -> bool:
        """Return whether the folder holds an interrupted run with these settings, or else is free for a new one.

        Raises `DataError` if training into the folder would overwrite anything of value.
        """
        if not self.exists():
            if self.folder.exists() and (self.folder.is_file() or any(self.folder.iterdir())):
                raise DataError(f"{self.folder}: already exists and is not a run; choose another --out")
            return False
        stored = self.read_settings()
        if stored.history:
            raise DataError(f"{self.folder}: holds a finished run; choose another --out, or delete it")
        has_checkpoint = any(self.checkpoint_path().parent.glob("[0-9]*.npz"))
        if has_checkpoint and msgspec.structs.replace(stored, format=FORMAT, versions=settings.versions) != settings:
            raise DataError(
                f"{self.folder}: holds an interrupted run with other settings or photos; "
                "repeat its command to go on with it, or choose another --out"
            )
        return has_checkpoint

    def read_photo_records(self, part: RunPart) -> list[PhotoRecord]:
        return self.read_all_photo_records().get(part, [])

    def read_all_photo_records(self) -> dict[RunPart, list[PhotoRecord]]:
        return self._read("photos.json", partial(msgspec.json.decode, type=dict[RunPart, list[PhotoRecord]]))

    def is_field_run(self) -> bool:
        """Whether `--from` added photos to an earlier run's, and gave those most of the weight."""
        return "unlabelled" in self.read_all_photo_records()

    def save_photo_records(self, records: dict[RunPart, list[PhotoRecord]]) -> None:
        self._write("photos.json", msgspec.json.encode(records))

    def read_photos(self, part: RunPart) -> Dataset:
        """Return the run's small copies of the photos of one part."""
        return self.to_dataset(self.read_photo_records(part))

    def to_dataset(self, records: Sequence[PhotoRecord]) -> Dataset:
        task = self.read_settings().task
        rows = [[label in record.labels for label in task.labels] for record in records]
        targets = np.array(rows, bool).reshape(len(records), len(task.labels))
        return Dataset(tuple(self.folder / record.file for record in records), task.labels, targets, task.multi_label)

    def find_originals(self, part: RunPart) -> Dataset:
        """Return the photos at their full size. The small copy stands in for an original that is gone."""
        paths = []
        for record in self.read_photo_records(part):
            original = Path(record.source)
            paths.append(original if original.is_file() else self.folder / record.file)
        return replace(self.read_photos(part), photos=tuple(paths))

    def _read(self, name: str, decode: Callable[[bytes], _Document]) -> _Document:
        try:
            return decode((self.folder / name).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            raise ModelError(f"{self.folder}: no {name}, so not a folder made by `leafedge train`") from None
        except (ValueError, msgspec.DecodeError) as error:
            raise ModelError(f"{self.folder / name}: damaged ({error})") from None

    def _write(self, name: str, content: bytes) -> None:
        with atomic_write(self.folder / name) as draft:
            draft.write_bytes(content)


def _complete_format_1(settings: RunSettings) -> RunSettings:
    """Fill in the recipe's keys that format 1 lacks, with the values that describe how such a run was trained."""
    augment = msgspec.structs.replace(
        settings.recipe.augment, far=0.0, backgrounds=0.0, shadow=0.0, haze=0.0, dusk=0.0, outliers=0.0
    )
    recipe = msgspec.structs.replace(settings.recipe, fit="stretch", augment=augment)
    return msgspec.structs.replace(settings, recipe=recipe, task=add_background_labels(settings.task))


def _complete_format_2(settings: RunSettings) -> RunSettings:
    """Fill in the recipe's keys that formats 1 and 2 lack."""
    augment = msgspec.structs.replace(settings.recipe.augment, distractors=0.0)
    recipe = msgspec.structs.replace(settings.recipe, augment=augment, tune_filters=True, healthy_patches=0.0)
    return msgspec.structs.replace(settings, recipe=recipe)
