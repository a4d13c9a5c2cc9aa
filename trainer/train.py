"""From labelled photos to a finished run folder."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from edge import __version__
from edge.errors import DataError
from edge.files import replacing
from trainer.backend import keras, tf
from trainer.calibration import calibrated
from trainer.data.dataset import Dataset
from trainer.data.healthy import task_for
from trainer.data.keeping import keep_photos
from trainer.loop import fit
from trainer.networks import build_network
from trainer.objective import Supervised
from trainer.progress import say
from trainer.recipe import Recipe
from trainer.run import KeptPhoto, Part, Run, Settings


def train(
    photos: Dataset, val: Dataset, recipe: Recipe, out: Path, *, healthy: Sequence[str] | None = None
) -> Run:
    """Train `recipe` into the folder `out`. The same call again goes on with an interrupted run."""
    run, val = Run(out), val.relabelled(photos.labels)
    settings = Settings(
        recipe=recipe,
        task=task_for(photos, healthy),
        data=_digest(photos, val),
        versions={"leafedge": __version__, "keras": keras.__version__, "tensorflow": tf.__version__},
    )
    _check_folder(run, settings)
    keras.utils.set_random_seed(recipe.seed)
    model = build_network(recipe, len(photos.labels))
    if not run.checkpoint.exists():
        run.save(settings)
        shutil.rmtree(out / "photos", ignore_errors=True)
        run.save_photos({"train": _keep(run, "train", photos, recipe), "val": _keep(run, "val", val, recipe)})
    photos, val = run.photos("train"), run.photos("val")
    say(f"Training {recipe.network} on {len(photos)} photos, validating on {len(val)}")

    objective = Supervised(model, photos, val, recipe)
    history = fit(model, objective, photos, recipe.input_size, recipe, checkpoint=run.checkpoint)

    with replacing(run.model) as draft:
        model.save(draft)
    task = calibrated(settings.task, objective.predict(val.photos), val.targets)
    run.save(msgspec.structs.replace(settings, task=task, history=tuple(history)))
    run.checkpoint.unlink()
    return run


def _digest(*parts: Dataset) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(ascii([photo.name for photo in part.photos]).encode() + part.targets.tobytes())
    return digest.hexdigest()[:16]


def _check_folder(run: Run, settings: Settings) -> None:
    """Nothing that took time to make is ever written over."""
    if not run.exists():
        if run.folder.exists() and (run.folder.is_file() or any(run.folder.iterdir())):
            raise DataError(f"{run.folder}: already exists and is not a run; choose another --out")
        return
    earlier = run.settings()
    if earlier.history:
        raise DataError(f"{run.folder}: holds a finished run; choose another --out, or delete it")
    same = (earlier.recipe, earlier.task, earlier.data) == (settings.recipe, settings.task, settings.data)
    if run.checkpoint.exists() and not same:
        raise DataError(
            f"{run.folder}: holds an interrupted run with other settings or photos; "
            "repeat its command to go on with it, or choose another --out"
        )


def _keep(run: Run, part: Part, photos: Dataset, recipe: Recipe) -> list[KeptPhoto]:
    originals, copies = keep_photos(
        photos, run.folder / "photos" / part, recipe.input_size, exact=part == "val"
    )
    return [
        KeptPhoto(
            copy.relative_to(run.folder).as_posix(),
            bytes(source.absolute()).decode(errors="replace"),
            tuple(np.array(copies.labels)[present].tolist()),
        )
        for copy, source, present in zip(copies.photos, originals.photos, copies.targets, strict=True)
    ]
