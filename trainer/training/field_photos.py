"""Preparing a farm's own photos for training: cutting canopies into tiles, and sifting the unlabelled ones."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge.system.parallel import prefetch_map
from edge.vision.card import CANOPY_LEAVES_ACROSS
from edge.vision.framing import Framing
from edge.vision.leaf_size import MAX_ENLARGEMENT, MAX_ESTIMATED_ENLARGEMENT
from edge.vision.ood import Features
from edge.vision.photo import Pixels, Size, encode_jpeg, open_photo, read_photo
from edge.vision.quality import measure_quality
from edge.vision.resize import resize, shrink
from edge.vision.tiling import tile_frame, tile_shape
from trainer.backend import keras, tf
from trainer.data.dataset import format_count, format_names, print_note
from trainer.data.leaf_count import fit_leaf_counter
from trainer.networks.parts import FEATURES, layers
from trainer.run import PhotoRecord, Run, RunPart

_EMBEDDING_BATCH_PHOTOS = 32
_MAX_REFERENCE_PHOTOS = 200
_MAX_TILES_PER_FRAME = 12
_MAX_TILES = 1200
_TILE_QUALITY = 95
_COUNTER_FITS = 3
"""With more, the leaf counter begins to take small canopies for close-ups."""
_NEIGHBOUR_RANK = 3
"""A photo's likeness is that to its third nearest labelled one, since the nearest may be a frame of the same view."""
_ALIKE_SHARE = 0.95
_ALIKE_MARGIN = 1.05
"""An unlabelled photo may be this much further from the labelled ones than 95% of those are from each other."""
_HELD_OUT_SHARE = 0.12
_MAX_HELD_OUT_PHOTOS = 200


class FeatureExtractor:
    """The standardised means of a network's deeper feature maps, which show what kind of picture it was given."""

    def __init__(self, model: keras.Model, framing: Framing, reference: Sequence[Pixels]) -> None:
        shortcuts = [layer.output for layer in model.layers if isinstance(layer, layers.Add)]
        maps = shortcuts[len(shortcuts) // 4 :] or [model.get_layer(FEATURES).output]
        network = keras.Model(model.input, maps)
        width, height = framing.size

        @tf.function(input_signature=[tf.TensorSpec((None, height, width, 3), tf.uint8)], autograph=False)
        def pool(images: tf.Tensor) -> tf.Tensor:
            outputs = keras.tree.flatten(network(tf.cast(images, tf.float32), training=False))
            return tf.concat([tf.reduce_mean(output, (1, 2)) for output in outputs], axis=1)

        self._pool = pool
        self._framing = framing
        features = self._measure(reference)
        self._mean = features.mean(axis=0)
        self._deviation = features.std(axis=0) + 0.2 * np.median(features.std(axis=0)) + 1e-6

    def __call__(self, photos: Iterable[Pixels]) -> Features:
        return np.asarray((self._measure(photos) - self._mean) / self._deviation)

    def _measure(self, photos: Iterable[Pixels]) -> Features:
        batches, images = [], []
        for photo in photos:
            images.append(self._framing.place(photo)[0])
            if len(images) == _EMBEDDING_BATCH_PHOTOS:
                batches.append(self._pool(np.stack(images)))
                images = []
        return np.concatenate([*batches, self._pool(np.stack(images))] if images else batches)


def prepare_field_photos(
    run: Run, model: keras.Model, parts: dict[RunPart, list[PhotoRecord]]
) -> dict[RunPart, list[PhotoRecord]]:
    """Return the run's records, with canopies marked and cut up, and the unlabelled photos sifted and divided.

    `model` is the earlier run's network, to which the labelled field photos are as new as the unlabelled ones.
    """
    settings = run.read_settings()
    framing = settings.recipe.framing

    def read_copies(records: Sequence[PhotoRecord]) -> Iterable[Pixels]:
        return prefetch_map(lambda record: framing.scale(read_photo(run.folder / record.file)), records, chunk=8)

    labelled = [record for record in parts["train"] + parts["val"] if record.field]
    earlier = [record for record in parts["train"] if not record.field]
    close_ups = list(read_copies(_thin_out(earlier or labelled, _MAX_REFERENCE_PHOTOS)))
    extract = FeatureExtractor(model, framing, [*close_ups, *read_copies(_thin_out(labelled, _MAX_REFERENCE_PHOTOS))])

    field = labelled + parts["unlabelled"]
    is_large = np.array([_may_be_canopy(record, framing) for record in field])
    leaves_across = {}
    if is_large.any():
        counts = count_leaves_across(extract, close_ups, extract(read_copies(field)), is_large, framing.size)
        leaves_across = {field[row].file: float(counts[row]) for row in np.flatnonzero(counts >= CANOPY_LEAVES_ACROSS)}
    parts = _cut_canopies(run, parts, leaves_across)

    pool = parts["unlabelled"]
    if pool:
        known = _thin_out((labelled or earlier) + parts["tiles"], 5 * _MAX_REFERENCE_PHOTOS)
        is_alike = find_alike(extract(read_copies(pool)), extract(read_copies(known)))
        if unlike := [Path(record.source).name for record, alike in zip(pool, is_alike, strict=True) if not alike]:
            print_note(
                f"Left out {format_count(len(unlike))} without labels that look like no labelled one "
                f"({format_names(unlike, 3)}); label a few of them if they show your crop"
            )
        pool = [record for record, alike in zip(pool, is_alike, strict=True) if alike]
    # Neighbours in name order are often frames of one day, so a stretch is held out and not a random sample.
    held_out = min(round(_HELD_OUT_SHARE * len(pool)), _MAX_HELD_OUT_PHOTOS)
    order = np.roll(np.arange(len(pool)), np.random.default_rng(settings.recipe.seed).integers(len(pool) + 1))
    parts["held_out"] = [pool[row] for row in order[:held_out]]
    parts["unlabelled"] = [pool[row] for row in order[held_out:]]
    return parts


def count_leaves_across(
    extract: FeatureExtractor, close_ups: Sequence[Pixels], field: Features, is_large: NDArray[np.bool_], size: Size
) -> NDArray[np.floating]:
    """Estimate how many leaves lie across each field photo. One that is not large enough to be cut up counts as 1.

    A counter that knows only the earlier `close_ups` takes a field's busy background for more leaves. So it is fitted
    with the field's close-ups too: first the small photos, and then all that the last fit counted as close-ups.
    """
    earlier = extract(close_ups)
    is_close_up = ~is_large
    for _ in range(_COUNTER_FITS):
        known = field[is_close_up][_spread_rows(int(is_close_up.sum()), _MAX_REFERENCE_PHOTOS)]
        counter = fit_leaf_counter(extract, close_ups, np.vstack([earlier, known]), size)
        counts = np.where(is_large, np.exp(field @ counter[:-1] + counter[-1]), 1)
        was_close_up, is_close_up = is_close_up, counts < CANOPY_LEAVES_ACROSS
        if is_close_up.all() or np.array_equal(is_close_up, was_close_up):
            break
    return counts


def find_alike(features: Features, labelled: Features) -> NDArray[np.bool_]:
    """Say for each picture whether it is about as near to the labelled ones as those are to each other."""
    rank = min(_NEIGHBOUR_RANK, len(labelled) - 1)

    def measure_distances(queries: Features, neighbour: int) -> Features:
        squares = np.square(queries).sum(axis=1)[:, None] - 2 * queries @ labelled.T + np.square(labelled).sum(axis=1)
        return np.asarray(np.sqrt(np.partition(squares, neighbour, axis=1)[:, neighbour].clip(0)))

    limit = np.quantile(measure_distances(labelled, rank), _ALIKE_SHARE) * _ALIKE_MARGIN  # Each is its own nearest.
    return np.asarray(measure_distances(features, max(rank - 1, 0)) <= limit)


def _thin_out(records: Sequence[PhotoRecord], limit: int) -> list[PhotoRecord]:
    return [records[row] for row in _spread_rows(len(records), limit)]


def _spread_rows(count: int, limit: int) -> NDArray[np.intp]:
    return np.linspace(0, count - 1, min(count, limit)).astype(np.intp)


def _may_be_canopy(record: PhotoRecord, framing: Framing) -> bool:
    """Say whether the original is still there, and has the pixels that a device needs to scan it."""
    if not Path(record.source).is_file():
        return False
    with open_photo(Path(record.source)) as image:
        return max(image.size) * MAX_ESTIMATED_ENLARGEMENT >= CANOPY_LEAVES_ACROSS * max(framing.size)


def _cut_canopies(
    run: Run, parts: dict[RunPart, list[PhotoRecord]], leaves_across: dict[str, float]
) -> dict[RunPart, list[PhotoRecord]]:
    """Mark the canopies, and add their tiles to the parts.

    Every green tile of a healthy canopy is healthy, whatever fruit or posts it shows. Those of any other canopy are
    unlabelled, since its label does not say which leaf is diseased. A tile with no foliage shows no leaf.
    """
    settings = run.read_settings()
    diseases = {settings.task.labels[index] for index in settings.task.diseases}
    rng = np.random.default_rng(settings.recipe.seed)
    tiles_per_frame = min(_MAX_TILES_PER_FRAME, max(_MAX_TILES // max(len(leaves_across), 1), 2))
    result: dict[RunPart, list[PhotoRecord]] = {"train": [], "val": [], "unlabelled": [], "tiles": [], "background": []}
    (run.folder / "photos/tiles").mkdir(exist_ok=True)
    for part, records in parts.items():
        for row, record in enumerate(records):
            if record.file not in leaves_across:
                result[part].append(record)
                continue
            if part != "unlabelled":
                result[part].append(msgspec.structs.replace(record, canopy=True))
            if part == "val" or set(record.labels) & set(settings.task.background):
                continue
            is_healthy = part == "train" and not set(record.labels) & diseases
            tiles = _cut_tiles(Path(record.source), leaves_across[record.file], settings.recipe.framing)
            for number in rng.permutation(len(tiles))[:tiles_per_frame]:
                tile = tiles[number]
                file = f"photos/tiles/{part}-{row:06}-{number:04}.jpg"
                (run.folder / file).write_bytes(encode_jpeg(tile, quality=_TILE_QUALITY))
                source = f"{record.source}#{number + 1}"
                if measure_quality(resize(tile, settings.recipe.input_size)).shows_foliage:
                    labels = record.labels if is_healthy else ()
                    result["tiles" if is_healthy else "unlabelled"].append(PhotoRecord(file, source, labels, True))
                elif is_healthy:
                    result["background"].append(PhotoRecord(file, source, (), True))
    if leaves_across:
        print_note(f"Cut {format_count(len(leaves_across))} of many leaves into tiles, as a scan does")
    return result


def _cut_tiles(photo: Path, leaves_across: float, framing: Framing) -> list[Pixels]:
    frame = read_photo(photo, at_least=round(leaves_across * max(framing.size)))
    leaf_pixels = max(max(frame.shape[:2]) / leaves_across, max(framing.size) / MAX_ENLARGEMENT)
    leaf_size = leaf_pixels * min(framing.size) / max(framing.size) / min(frame.shape[:2])
    rows = tile_frame(frame, tile_shape(frame, framing.size, leaf_size))
    return [shrink(box.cut(frame), 3 * max(framing.size) // 2) for row in rows for box in row]
