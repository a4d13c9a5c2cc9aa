"""A run folder: all that training made and that `convert` needs, wherever the folder is moved.

run.json        the settings, the task and, once training has ended, its history
photos.json     the training and validation photos, with their labels and where they came from
photos/         small copies of them
checkpoints/    the last epoch, while training is unfinished
model.keras     the best epoch
"""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
import numpy as np

from edge.errors import DataError, ModelError
from edge.system.files import atomic_write
from edge.vision.card import Task
from trainer.data.dataset import Dataset
from trainer.recipes.schema import Recipe
from trainer.training.checkpoint import Epoch

FORMAT = 1
Part = Literal["train", "val"]
_Record = TypeVar("_Record")


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    recipe: Recipe
    task: Task
    data: str
    """A digest of the photos' names and labels, to tell whether a later command means this run."""
    teacher: str | None = None
    earlier: str | None = None
    """The run that this one went on from."""
    versions: dict[str, str]
    history: tuple[Epoch, ...] = ()
    folds: tuple[float, ...] = ()
    """Each fold's accuracy, if the recipe cross-validates."""


class KeptPhoto(msgspec.Struct, frozen=True):
    file: str
    source: str
    labels: tuple[str, ...]


class _Version(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def model(self) -> Path:
        return self.folder / "model.keras"

    def checkpoint(self, fold: int = 0) -> Path:
        return self.folder / "checkpoints" / f"{fold}.npz"

    def exists(self) -> bool:
        return (self.folder / "run.json").is_file()

    def settings(self) -> Settings:
        if (version := self._read("run.json", _Version).format) > FORMAT:
            raise ModelError(f"{self.folder}: has format {version}, newer than this leafedge; upgrade leafedge")
        return self._read("run.json", Settings)

    def finished(self) -> Settings:
        settings = self.settings()
        if not settings.history:
            raise ModelError(f"{self.folder}: training has not ended; repeat its `leafedge train` command")
        return settings

    def save(self, settings: Settings) -> None:
        self._write("run.json", msgspec.json.format(msgspec.json.encode(settings)))

    def finish(self, settings: Settings) -> None:
        self.save(settings)
        shutil.rmtree(self.checkpoint().parent)

    def check_free_for(self, settings: Settings) -> bool:
        """Refuse a folder whose contents would be lost; returns whether it holds this very run, interrupted."""
        if not self.exists():
            if self.folder.exists() and (self.folder.is_file() or any(self.folder.iterdir())):
                raise DataError(f"{self.folder}: already exists and is not a run; choose another --out")
            return False
        stored = self.settings()
        if stored.history:
            raise DataError(f"{self.folder}: holds a finished run; choose another --out, or delete it")
        begun = any(self.checkpoint().parent.glob("[0-9]*.npz"))
        if begun and msgspec.structs.replace(stored, versions=settings.versions) != settings:
            raise DataError(
                f"{self.folder}: holds an interrupted run with other settings or photos; "
                "repeat its command to go on with it, or choose another --out"
            )
        return begun

    def kept(self, part: Part) -> list[KeptPhoto]:
        return self._read("photos.json", dict[str, list[KeptPhoto]])[part]

    def photos(self, part: Part) -> Dataset:
        task, kept = self.settings().task, self.kept(part)
        targets = np.array([[label in photo.labels for label in task.labels] for photo in kept])
        return Dataset(tuple(self.folder / photo.file for photo in kept), task.labels, targets, task.multi_label)

    def originals(self, part: Part) -> Dataset:
        """The photos at their full size, where they still are."""
        paths = (kept.source if Path(kept.source).is_file() else self.folder / kept.file for kept in self.kept(part))
        return replace(self.photos(part), photos=tuple(map(Path, paths)))

    def save_photos(self, kept: dict[Part, list[KeptPhoto]]) -> None:
        self._write("photos.json", msgspec.json.encode(kept))

    def _read(self, name: str, kind: type[_Record]) -> _Record:
        try:
            return msgspec.json.decode((self.folder / name).read_bytes(), type=kind)
        except (FileNotFoundError, NotADirectoryError):
            raise ModelError(f"{self.folder}: no {name}, so not a folder made by `leafedge train`") from None
        except msgspec.MsgspecError as error:
            raise ModelError(f"{self.folder / name}: damaged ({error})") from None

    def _write(self, name: str, content: bytes) -> None:
        with atomic_write(self.folder / name) as draft:
            draft.write_bytes(content)
