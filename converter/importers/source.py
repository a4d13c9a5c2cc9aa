"""`Source`, which every conversion starts from, and importing a training run as one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from converter.graph.builder import UnsupportedNetworkError
from converter.graph.execute import compute_outputs, compute_tensor
from converter.graph.ir import Graph
from converter.graph.rewrite import rewrite
from converter.importers.keras_graph import from_keras
from converter.importers.limits import check_multiply_adds, check_weight_count
from edge.errors import ModelError
from edge.system.parallel import prefetch_map
from edge.vision.card import Task
from edge.vision.framing import Fit, Framing
from edge.vision.photo import Pixels, read_photo
from edge.vision.runtime import LOGITS
from trainer.backend import keras
from trainer.data.dataset import Dataset
from trainer.data.loader import load_inference_batches
from trainer.evaluation.metrics import tally_logits
from trainer.evaluation.predict import Predictor, make_predictor
from trainer.networks.keras_file import load_keras
from trainer.recipes.preprocess import Preprocess
from trainer.recipes.schema import Augment
from trainer.run import Run, RunPart

_MAX_AGREEMENT_PHOTOS = 1000
_MAX_CALIBRATION_PHOTOS = 200
IMPORT_CHECK_PHOTOS = 4
"""On this many photos, an imported graph must give the logits that its model gives."""
IMPORT_MISMATCH = "it uses a layer in a way that the converter does not reproduce"
CLEAR_ACCURACY_GAP = 0.1
"""A mean recall that is this much above another, or above guessing, is clearly better."""


@dataclass(frozen=True)
class FieldPhotos:
    """The photos of a field run that it was not trained on, to which the checks are fitted."""

    labelled: Dataset
    pseudo_labelled: Dataset
    background: tuple[Path, ...]
    """The parts of its healthy canopies that show no leaf."""


@dataclass(frozen=True)
class Source:
    """A float network, what its outputs mean, and the photos to calibrate and judge it by."""

    graph: Graph
    task: Task
    train: Dataset
    val: Dataset
    network: str
    """The architecture's name."""
    crop: str
    credit: str = ""
    fit: Fit = "stretch"
    """How photos were fitted to the input in training. Nearly all other tools stretch them."""
    augment: Augment = field(default_factory=Augment)
    prune: float | Literal["auto"] = 0.0
    """The recipe's pruning, which `--prune` overrides."""
    suspected_mistakes: tuple[str, ...] = ()
    """Signs that the float model learnt nothing, or has the wrong labels or input range. Each is a failed check."""
    notes: tuple[str, ...] = ()
    """What the import worked out or left out, for the report."""
    quantized_logits: NDArray[np.floating] | None = None
    """If the model came quantized, its own logits for the validation photos. The gate compares with them too."""
    field_photos: FieldPhotos | None = None
    trial_logits: dict[str, NDArray[np.float32]] = field(default_factory=dict, init=False, repr=False)
    """The float model's logits in each field trial, which are the same for every candidate."""
    _logits_cache: dict[tuple[Graph, Dataset], NDArray[np.float32]] = field(default_factory=dict, repr=False)
    """Copies that `replace` makes share it."""

    @property
    def framing(self) -> Framing:
        return Framing(self.graph.input_size, self.fit)

    @property
    def device_val(self) -> Dataset:
        """The validation photos that are most like what a device will see: the field's, if there are any."""
        return (self.field_photos.labelled if self.field_photos else None) or self.val

    @cached_property
    def train_sample(self) -> Dataset:
        """The training photos on which an int8 file's answers are compared with the float model's."""
        return self.train.sample(_MAX_AGREEMENT_PHOTOS)

    @cached_property
    def calibration_images(self) -> Pixels:
        return self.load_images(self.train_sample.photos[:_MAX_CALIBRATION_PHOTOS])

    def load_images(self, photos: Sequence[Path]) -> Pixels:
        """Read photos into one array, at the network's input size."""
        return np.concatenate(list(load_inference_batches(photos, self.framing)))

    def load_scaled_photos(self, photos: Sequence[Path]) -> list[Pixels]:
        """Read photos at the size that they have in the network's input, but upright and in their own shape."""
        framing = self.framing

        def load(photo: Path) -> Pixels:
            return framing.scale(read_photo(photo, at_least=max(framing.size)))

        return list(prefetch_map(load, photos, chunk=8))

    def predict(self, photos: Sequence[Pixels]) -> NDArray[np.float32]:
        """Return the float model's logits for photos that are already in memory."""
        images = [self.framing.place(photo)[0] for photo in photos]
        return compute_tensor(self.graph, np.stack(images), LOGITS)[:, 0, 0]

    def float_logits(self, photos: Dataset) -> NDArray[np.float32]:
        """Return the float model's logits, which are computed once for each set of photos."""
        key = (self.graph, photos)
        if key not in self._logits_cache:
            self._logits_cache[key] = self._predict_files(photos.photos)
        return self._logits_cache[key]

    @cached_property
    def _predict_files(self) -> Predictor:
        return make_predictor(lambda images, **_: compute_outputs(self.graph, images)[LOGITS][:, 0, 0], self.framing)


def from_run(folder: Path) -> Source:
    """Import a finished training run."""
    run = Run(folder)
    settings = run.read_finished_settings()
    recipe = settings.recipe

    def read_close_ups(*parts: RunPart, only_field: bool = False) -> Dataset:
        records = [record for part in parts for record in run.read_photo_records(part) if not record.canopy]
        return run.to_dataset([record for record in records if record.field or not only_field])

    val = read_close_ups("val") or run.read_photos("val")
    field_photos = None
    if run.is_field_run():
        labelled = read_close_ups("val", only_field=True)
        field_photos = FieldPhotos(labelled, run.read_photos("held_out"), run.read_photos("background").photos)
    try:
        if recipe.prepare != Preprocess():
            raise UnsupportedNetworkError("it filters photos first (`prepare`), which a device does not")
        graph = _build_device_graph(load_keras(run.model), val.photos)
    except UnsupportedNetworkError as error:
        raise ModelError(
            f"{recipe.network} is unfit for a device: {error}. "
            f"Let it teach an edge network instead: leafedge train DATA --out NEW --teacher {folder}"
        ) from None
    source = Source(
        graph=graph,
        task=settings.task,
        train=read_close_ups("train", "tiles", "pseudo_labelled"),
        val=val,
        network=recipe.network,
        crop=recipe.crop,
        credit=recipe.credit,
        fit=recipe.fit,
        augment=recipe.augment,
        prune=recipe.prune,
        field_photos=field_photos,
    )
    if problem := describe_chance_level(source.float_logits(val), val, source.task):
        return replace(source, suspected_mistakes=(f"{problem}; check its labels, or train longer",))
    return source


def _build_device_graph(model: keras.Model, photos: Sequence[Path]) -> Graph:
    """Import and rewrite a run's model, and check on a few photos that it matches Keras.

    Raises `UnsupportedNetworkError` if it does not, or if it is too large for a device.
    """
    check_weight_count(model.count_params())
    graph = rewrite(from_keras(model))
    check_multiply_adds(graph)
    (images,) = load_inference_batches(photos[:IMPORT_CHECK_PHOTOS], Framing(graph.input_size, "stretch"))
    expected = model(images.astype(np.float32), training=False)
    if not np.allclose(compute_outputs(graph, images)[LOGITS][:, 0, 0], expected, rtol=0.01, atol=0.01):
        raise UnsupportedNetworkError(IMPORT_MISMATCH)
    return graph


def describe_chance_level(logits: NDArray, photos: Dataset, task: Task) -> str | None:
    """Say that the model does no better than guessing, if that is so."""
    accuracy = measure_balanced_accuracy(logits, photos, task)
    chance = 0.5 if task.multi_label else 1 / max(int(photos.targets.any(axis=0).sum()), 2)
    if accuracy >= chance + CLEAR_ACCURACY_GAP:
        return None
    return f"the float model is at chance level ({accuracy:.0%}, where guessing gives {chance:.0%})"


def measure_balanced_accuracy(logits: NDArray, photos: Dataset, task: Task) -> float:
    """Return the mean recall, which a model cannot raise by always giving the commonest answer."""
    result = tally_logits(logits, photos.targets, task)
    recalls = list(result.recalls.values())
    if task.multi_label:  # Each label's absence counts as a class too.
        recalls += replace(result, truth=~result.truth, found=~result.found).recalls.values()
    return float(np.mean([recall.share for recall in recalls if recall.total]))
