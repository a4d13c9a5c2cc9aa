"""Giving the chosen int8 network what it needs in the field: more outputs, and its fitted limits."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from converter.checks.heatmaps import fit_lesion_node, measure_extent
from converter.checks.limits import FieldReport, fit_limits
from converter.checks.marks import choose_marks
from converter.checks.ood import LabelledPhotos, embed_tiles, fit_ood_detector
from converter.checks.pooling import build_pooling_nodes
from converter.checks.quality import fit_quality_limits
from converter.checks.scan import fit_scan_limits
from converter.checks.trials import find_wrong, run_trials
from converter.graph.to_tflite import to_flatbuffer
from converter.importers.source import FieldPhotos, Source
from converter.quantization.quantize import QuantizedGraph, add_int8_nodes
from edge.errors import DataError
from edge.vision.card import ModelCard, Task
from edge.vision.model import Model
from edge.vision.model_file import ModelFile
from edge.vision.photo import Pixels, find_photos, read_photo
from edge.vision.resize import shrink
from edge.vision.runtime import LESIONS, LOGITS
from trainer.data.cache import drop_unreadable
from trainer.data.dataset import Dataset, concatenate_datasets
from trainer.data.loader import load_inference_batches
from trainer.data.readers.layout import read_data
from trainer.evaluation.calibration import calibrate_task

_MAX_TRAIN_PHOTOS = 900
_MAX_VAL_PHOTOS = 400
_MAX_LESION_PROBE_PHOTOS = 400
_MAX_CALIBRATION_PHOTOS = 96
"""For the ranges of the added outputs."""
_MIN_FIELD_VAL_PHOTOS = 12
_MAX_FRAMES = 200
_MAX_FRAME_SIDE_PIXELS = 1280


def read_frames(path: Path | None) -> list[Pixels]:
    """Read an even spread of the pictures in a folder, or of those that a CSV lists."""
    if path is None:
        return []
    photos = read_data(path).train.photos if path.is_file() else tuple(find_photos(path))
    if not photos:
        raise DataError(f"{path}: no photos in this folder")
    photos = photos[:: math.ceil(len(photos) / _MAX_FRAMES)]
    unlabelled = Dataset.without_labels(photos)
    return [
        shrink(read_photo(photo, at_least=_MAX_FRAME_SIDE_PIXELS // 2), _MAX_FRAME_SIDE_PIXELS)
        for photo in drop_unreadable(unlabelled).photos
    ]


def add_checks(
    quantized: QuantizedGraph, card: ModelCard, source: Source, *, background: Sequence[Pixels]
) -> tuple[ModelFile, FieldReport]:
    """Add the lesion map and the pooled features as outputs, fit every limit, and try the result in the field.

    All of it is measured with the final int8 network. Its logits stay exactly as they were, since nothing that leads
    to them is touched.
    """
    task = source.task
    train_leaves, train_backgrounds = _split_off_backgrounds(source.train, task)
    train = train_leaves.sample(_MAX_TRAIN_PHOTOS)
    field = source.field_photos
    field_val = _choose_field_val(field, task) if field else None
    val = (field_val or _split_off_backgrounds(source.val, task)[0]).sample(_MAX_VAL_PHOTOS)
    train_photos = LabelledPhotos(source.load_scaled_photos(train.photos), train.targets)
    val_photos = LabelledPhotos(source.load_scaled_photos(val.photos), val.targets)
    train_images = np.stack([source.framing.place(photo)[0] for photo in train_photos.pixels])
    val_images = np.stack([source.framing.place(photo)[0] for photo in val_photos.pixels])
    train_diseased = train.is_diseased(task)
    val_diseased = val.is_diseased(task)
    file = _add_outputs(quantized, card, train_images, train_diseased)

    # The temperature, the thresholds, and the limits of quality and confidence.
    model = Model(file)
    batches = load_inference_batches(source.val.photos, source.framing)
    logits = np.stack([model.infer_tile(image).outputs[LOGITS] for batch in batches for image in batch])
    quality_images = list(val_images)
    if field_val:  # A few field photos show too little of the range of light and sharpness.
        quality_images += list(source.load_images(source.val.sample(_MAX_VAL_PHOTOS).photos))
    task = calibrate_task(task, logits, source.val.targets)
    checks = fit_quality_limits(quality_images, logits, task)
    file = file.with_card(task=task, checks=msgspec.structs.replace(checks, strictness=card.checks.strictness))

    # The out-of-distribution detector, and its limits, which come from the field trials.
    model = Model(file)
    trials = run_trials(model, source, val_photos)
    background_photos = [*train_backgrounds[:_MAX_FRAMES], *(field.background[:_MAX_FRAMES] if field else ())]
    background = [*background, *source.load_scaled_photos(background_photos)]
    held_out = [inference for trial in trials.within_reach for inference in trial.inferences]
    val_tiles = embed_tiles(model, val_photos)
    detector = fit_ood_detector(model, train_photos, held_out, val_tiles, background)
    file = replace(file, ood_detector=detector.to_bytes())
    error_rate = _estimate_field_error(source, field.labelled) if field and field_val else None
    file, report = fit_limits(file, trials, val_tiles, train_photos, error_rate=error_rate)
    if field:
        report.notes.append(_describe_field_fit(field, is_fitted=field_val is not None))

    # How each disease is marked.
    targets = np.concatenate([val.targets, train.targets])
    file = file.with_card(marks=choose_marks(file, [*val_photos.pixels, *train_photos.pixels], targets))

    # The scan's limits.
    checks = fit_scan_limits(
        Model(file, strictness="normal"),
        list(val_images[~val_diseased]),
        list(val_images[val_diseased]),
        list(train_images[~train_diseased]),
    )

    digest = hashlib.sha256(file.network + file.ood_detector + checks.strictness.encode()).hexdigest()[:8]
    return file.with_card(checks=checks, name=f"{source.crop}-{digest}"), report


def _choose_field_val(field: FieldPhotos, task: Task) -> Dataset | None:
    """Return the held-out field photos of leaves, unless they are too few to fit the limits to."""
    leaves, _ = _split_off_backgrounds(concatenate_datasets([field.labelled, field.pseudo_labelled]), task)
    return leaves if len(leaves) >= _MIN_FIELD_VAL_PHOTOS else None


def _estimate_field_error(source: Source, labelled: Dataset) -> float:
    """Return how often the model may well be wrong in the field: its error rate there, plus one standard error."""
    wrong = find_wrong(source.float_logits(labelled), labelled.targets, source.task).sum() if labelled else 0
    error = (wrong + 1) / (len(labelled) + 2)  # Laplace's rule, since a few photos may all be right by luck.
    return float(error + math.sqrt(error * (1 - error) / (len(labelled) + 2)))


def _describe_field_fit(field: FieldPhotos, *, is_fitted: bool) -> str:
    if not is_fitted:
        return (
            f"fewer than {_MIN_FIELD_VAL_PHOTOS} field photos were held out, so the limits suit the earlier photos and "
            "may decline many of the field's; label more, or train with --unlabelled"
        )
    note = f"the limits and the trials are for {len(field.labelled) + len(field.pseudo_labelled)} field photos"
    if field.pseudo_labelled:
        note += f", of which {len(field.pseudo_labelled)} have no label and count as wrong only if their answer changes"
    return note


def _split_off_backgrounds(photos: Dataset, task: Task) -> tuple[Dataset, tuple[Path, ...]]:
    """Return the photos of leaves, and the paths of those that have a background label."""
    is_background = photos.is_background(task)
    backgrounds = tuple(photos.photos[row] for row in np.flatnonzero(is_background))
    return photos.take(np.flatnonzero(~is_background).tolist()), backgrounds


def _add_outputs(quantized: QuantizedGraph, card: ModelCard, images: Pixels, diseased: NDArray[np.bool_]) -> ModelFile:
    graph = quantized.graph
    lesion_node = fit_lesion_node(graph, images[:_MAX_LESION_PROBE_PHOTOS], diseased[:_MAX_LESION_PROBE_PHOTOS])
    new_nodes = [lesion_node] if lesion_node else []
    new_nodes += build_pooling_nodes(graph, quantized.statistics, images)
    quantized = add_int8_nodes(quantized, new_nodes, images[:_MAX_CALIBRATION_PHOTOS])
    graph = quantized.graph
    return ModelFile(to_flatbuffer(graph, quantized.scales, quantized.weights), card).with_card(
        heatmap_extent=measure_extent(graph, images),
        lesion_extent=measure_extent(graph, images, LESIONS) if lesion_node else None,
    )
