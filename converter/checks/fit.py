"""Giving the chosen int8 network all that it needs in the field: more outputs, and its fitted limits."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from converter.checks.heatmaps import heatmap_extent, lesion_node
from converter.checks.ood import fit_familiarity, pooling_nodes
from converter.checks.quality import fit_checks
from converter.checks.scan import fit_scan
from converter.graph.to_tflite import to_flatbuffer
from converter.importers.source import Source
from converter.quantization.calibrate import calibrate
from converter.quantization.quantize import choose_scales, round_weights
from edge.errors import DataError
from edge.vision.model import Model
from edge.vision.model_file import ModelFile
from edge.vision.photo import Pixels, find_photos, read_photo
from edge.vision.resize import shrink
from edge.vision.runtime import LESIONS, LOGITS
from trainer.data.cache import drop_unreadable
from trainer.data.dataset import Dataset
from trainer.data.loader import plain_batches
from trainer.data.readers.layout import read_data
from trainer.evaluation.calibration import calibrate_task

if TYPE_CHECKING:
    from converter.convert import Candidate

_TRAIN_PHOTOS, _VAL_PHOTOS, _PROBE_PHOTOS, _RANGE_PHOTOS = 900, 400, 400, 96
_MOST_FRAMES, _FRAME_SIDE = 200, 1280


def read_frames(folder: Path | None) -> list[Pixels]:
    """An even spread of the pictures in a folder, or of those that a CSV lists."""
    if folder is None:
        return []
    photos = read_data(folder).train.photos if folder.is_file() else tuple(find_photos(folder))
    if not photos:
        raise DataError(f"{folder}: no photos in this folder")
    photos = photos[:: -(-len(photos) // _MOST_FRAMES)]
    usable = drop_unreadable(Dataset(photos, (), np.empty((len(photos), 0), bool))).photos
    return [shrink(read_photo(photo, at_least=_FRAME_SIDE // 2), _FRAME_SIDE) for photo in usable]


def add_checks(
    candidate: "Candidate", source: Source, *, field: Sequence[Pixels], background: Sequence[Pixels]
) -> ModelFile:
    """The logits stay exactly the candidate's, since nothing that leads to them is touched."""
    train, val = source.train.sample(_TRAIN_PHOTOS), source.val.sample(_VAL_PHOTOS)
    images, val_images = (
        np.concatenate(list(plain_batches(part.photos, source.graph.input_size))) for part in (train, val)
    )
    file = _with_outputs(candidate, images, train.diseased(source.task))

    network = Model(file)
    batches = plain_batches(source.val.photos, source.graph.input_size)
    logits = np.stack([network.look(image).outputs[LOGITS] for batch in batches for image in batch])
    task = calibrate_task(source.task, logits, source.val.targets)
    file = _with_card(file, task=task, checks=fit_checks(list(val_images), logits, task, field))
    familiarity = fit_familiarity(Model(file), list(images), list(val_images), field, background)
    file = replace(file, familiarity=familiarity.to_bytes())
    digest = hashlib.sha256(file.network + file.familiarity).hexdigest()[:8]
    # False alarms come from rare healthy photos, of which validation has too few. The training ones count too,
    # since the network has not been taught the odd corners of them that tiles cut out.
    well = [*images[~train.diseased(task)], *val_images[~val.diseased(task)]]
    checks = fit_scan(Model(file), well, list(val_images[val.diseased(task)]))
    return _with_card(file, checks=checks, name=f"{source.crop}-{digest}")


def _with_outputs(candidate: "Candidate", images: Pixels, diseased: NDArray[np.bool_]) -> ModelFile:
    lesions = lesion_node(candidate.graph, images[:_PROBE_PHOTOS], diseased[:_PROBE_PHOTOS])
    graph = candidate.graph.updated([*filter(None, [lesions]), *pooling_nodes(candidate.graph, candidate.statistics)])
    statistics = calibrate(graph, images[:_RANGE_PHOTOS])
    scales = choose_scales(graph, statistics) | candidate.scales
    network = to_flatbuffer(graph, scales, round_weights(graph, scales, statistics) | candidate.weights)
    return _with_card(
        replace(candidate.file, network=network),
        heatmap_extent=heatmap_extent(graph, images),
        lesion_extent=heatmap_extent(graph, images, LESIONS) if lesions else None,
    )


def _with_card(file: ModelFile, **changes: object) -> ModelFile:
    return replace(file, card=msgspec.structs.replace(file.card, **changes))
