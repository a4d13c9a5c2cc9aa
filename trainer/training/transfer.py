"""Learning from a finished run: its logits for distillation (`--teacher`), or its weights to start from (`--from`)."""

import math
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge.errors import ConfigError, DataError
from edge.vision.card import Task
from trainer.backend import keras, tf
from trainer.data.cache import choose_input_size
from trainer.data.dataset import Dataset, label_key
from trainer.data.earlier import EarlierPhotos
from trainer.data.healthy import LabelMeanings
from trainer.evaluation.predict import Predictor, make_predictor
from trainer.networks import EARLIER_LAYOUTS, EDGE_NETWORKS, build_network
from trainer.networks.keras_file import load_keras
from trainer.recipes.schema import Recipe
from trainer.run import Run, RunSettings

_MAX_FIELD_EPOCHS = 24
_MAX_FIELD_RATE = 6e-4
_MAX_FIELD_FAR = 0.2
_MAX_FIELD_NEIGHBOURS = 0.15


def match_teacher_labels(teacher: Run, task: Task) -> list[int]:
    """Return the teacher's output index for each of the student's labels, or raise if it cannot teach them."""
    teacher_task = teacher.read_finished_settings().task
    keys = [label_key(label) for label in teacher_task.labels]
    if missing := [label for label in task.labels if label_key(label) not in keys]:
        raise DataError(f"the teacher {teacher.folder} does not know {', '.join(missing)}; train it on these photos")
    if teacher_task.multi_label != task.multi_label:
        raise DataError(f"only one of the teacher {teacher.folder} and these photos is multi-label")
    return [keys.index(label_key(label)) for label in task.labels]


def make_two_view_predictor(model: keras.Model, recipe: Recipe) -> Predictor:
    """Return a predictor of the mean logits of each photo and of the same photo turned by 180 degrees."""

    def average_both_rotations(images: tf.Tensor, training: bool) -> tf.Tensor:
        return (model(images, training=training) + model(images[:, ::-1, ::-1], training=training)) / 2

    return make_predictor(average_both_rotations, recipe.framing, recipe.prepare)


def compute_teacher_logits(teacher: Run, photos: Dataset, task: Task) -> NDArray[np.float32]:
    """Return the teacher's calibrated logits, averaged over two views of each photo.

    They are computed once, so an epoch costs the same however large the teacher is.
    """
    settings = teacher.read_finished_settings()
    logits = make_two_view_predictor(load_keras(teacher.model), settings.recipe)(photos.photos)
    return logits[:, match_teacher_labels(teacher, task)] / np.float32(settings.task.temperature)


def map_copies_to_sources(earlier: Run) -> dict[Path, str]:
    """Map the path of each of a run's small copies to the path of its original."""
    records = [*earlier.read_photo_records("train"), *earlier.read_photo_records("val")]
    return {earlier.folder / record.file: record.source for record in records}


def find_field_photos(earlier: Run, *parts: Dataset) -> list[Path]:
    """List the photos that are from the field: new in this run, or added by an earlier `--from`.

    An earlier photo that is given again under its own path keeps its kind.
    """
    records = [*earlier.read_photo_records("train"), *earlier.read_photo_records("val")]
    known = {earlier.folder / record.file: record.field for record in records}
    known |= {Path(record.source).resolve(): record.field for record in records}
    return [photo for part in parts for photo in part.photos if known.get(photo, known.get(photo.resolve(), True))]


def adapt_recipe_to_field(recipe: Recipe, field_photos: Dataset) -> Recipe:
    """Return the defaults of a field run that goes on from a run with this recipe.

    The network has learnt already, so it trains for less long and more gently. Field photos are seldom as close as
    public ones, so fewer are moved further away. The few among the validation photos could not choose an epoch.
    """
    size = recipe.size
    if recipe.fit == "pad" and recipe.network in EDGE_NETWORKS and not recipe.dense:
        size = choose_input_size(field_photos, round(math.sqrt(math.prod(recipe.input_size))))
    augment = msgspec.structs.replace(
        recipe.augment,
        far=min(recipe.augment.far, _MAX_FIELD_FAR),
        neighbours=min(recipe.augment.neighbours, _MAX_FIELD_NEIGHBOURS),
    )
    schedule = msgspec.structs.replace(recipe.schedule, rate=min(recipe.schedule.rate, _MAX_FIELD_RATE))
    epochs = min(recipe.epochs, _MAX_FIELD_EPOCHS)
    return msgspec.structs.replace(recipe, size=size, augment=augment, schedule=schedule, epochs=epochs, keep="last")


def read_earlier_photos(earlier: Run) -> EarlierPhotos:
    framing = earlier.read_finished_settings().recipe.framing
    return EarlierPhotos(
        earlier.read_photos("train"), earlier.read_photos("val"), framing, map_copies_to_sources(earlier)
    )


def read_corrected_val(earlier: Run, run: Run) -> Dataset:
    """Return the earlier run's validation photos with the labels that they have in `run`, which may correct them.

    If the earlier model is single-label, it cannot be measured on a photo that now has several, so that is left out.
    """
    new = run.read_photos("val")
    old = earlier.read_photos("val").relabel(new.labels)
    new_rows = {sha256(photo.read_bytes()).digest(): row for row, photo in enumerate(new.photos)}
    for targets, photo in zip(old.targets, old.photos, strict=True):
        if photo.is_file() and (row := new_rows.get(sha256(photo.read_bytes()).digest())) is not None:
            targets[:] = new.targets[row]
    return old if old.multi_label else old.take(np.flatnonzero(old.targets.sum(axis=1) == 1))


def read_label_meanings(earlier: Run) -> LabelMeanings:
    """Return what a run settled about its labels.

    Format 1 took a label such as `other` for a disease without asking, so its diseases do not count as settled.
    """
    settings = earlier.read_finished_settings()
    task = settings.task
    diseases = tuple(task.labels[index] for index in task.diseases) if settings.format > 1 else ()
    return LabelMeanings(task.healthy, task.background, diseases)


def read_inherited_recipe(earlier: Run) -> Recipe:
    """Return a finished run's recipe, with the name under which its network's layout is built now."""
    return _name_layout(earlier.read_finished_settings(), lambda: load_keras(earlier.model).get_weights())


def rename_interrupted_layout(run: Run, recipe: Recipe) -> Recipe:
    """Return the recipe with which to resume a run. If that has an earlier layout, store the layout's name in it."""
    checkpoint = next(run.checkpoint_path().parent.glob("[0-9]*.npz"), None)
    if not (checkpoint and run.exists()):
        return recipe

    def read_weights() -> list[NDArray]:
        with np.load(checkpoint) as arrays:
            return list(arrays.values())

    settings = run.read_settings()
    stored = _name_layout(settings, read_weights)
    if stored != settings.recipe:
        run.save_settings(msgspec.structs.replace(settings, recipe=stored))
    is_same_network = _name_earlier_layout(recipe.network) == stored.network
    return msgspec.structs.replace(recipe, network=stored.network) if is_same_network else recipe


def _name_layout(settings: RunSettings, read_weights: Callable[[], Sequence[NDArray]]) -> Recipe:
    """Return the recipe, with the earlier layout's name for its network if the stored weights have its shapes."""
    recipe = msgspec.structs.replace(settings.recipe, network=_name_earlier_layout(settings.recipe.network))
    if recipe == settings.recipe:
        return recipe
    shapes = {weights.shape for weights in read_weights()}
    model = build_network(msgspec.structs.replace(recipe, weights="random"), len(settings.task.labels))
    return recipe if all(tuple(weights.shape) in shapes for weights in model.weights) else settings.recipe


def _name_earlier_layout(network: str) -> str:
    return "+".join(EARLIER_LAYOUTS.get(name, name) for name in network.split("+"))


def inherit_weights(model: keras.Model, task: Task, earlier: Run) -> None:
    """Copy the earlier run's weights into `model`. New labels come after the old ones, and keep their zero weights."""
    known = earlier.read_finished_settings().task.labels
    if task.labels[: len(known)] != known:
        raise DataError(f"--from must keep the labels {', '.join(known)}, but these photos mean healthy by having none")
    old_weights = load_keras(earlier.model).get_weights()
    new_weights = model.get_weights()
    if [old.shape[:-1] for old in old_weights] != [new.shape[:-1] for new in new_weights]:
        raise ConfigError(f"--from needs the network of {earlier.folder}; to change it, use --teacher instead")
    for new, old in zip(new_weights, old_weights, strict=True):
        old_width = np.atleast_1d(old).shape[-1]
        np.atleast_1d(new)[..., :old_width] = old
    model.set_weights(new_weights)
