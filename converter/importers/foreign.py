"""Importing a classifier that another tool trained, with its labelled photos, as the source of a conversion."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from converter.graph.builder import UnsupportedNetworkError
from converter.graph.execute import compute_tensor
from converter.graph.fragment import Fragment
from converter.graph.ir import NO_CLIP, Graph, Node
from converter.graph.rewrite import fold_into_producers, rewrite
from converter.importers.formats import ForeignModel, read_model
from converter.importers.input_format import InputFormat, find_nearest_range
from converter.importers.label_files import LabelList
from converter.importers.limits import check_multiply_adds
from converter.importers.settings import Expected, Settings, work_out_settings
from converter.importers.source import IMPORT_CHECK_PHOTOS, IMPORT_MISMATCH, Source
from converter.importers.tflite_graph import find_limits, from_tflite
from edge.errors import DataError, ModelError
from edge.vision.photo import Size
from edge.vision.runtime import LOGITS
from trainer.data.cache import drop_unreadable
from trainer.data.dataset import Dataset, concatenate_datasets, find_label, format_names
from trainer.data.healthy import build_task
from trainer.data.loader import load_inference_batches
from trainer.data.readers.layout import guess_crop_name, read_training_data
from trainer.evaluation.calibration import calibrate_task
from trainer.progress import print_progress

_VALIDATION_SHARE = 0.2
_IMPORT_TOLERANCE = 0.01
"""How far the graph's logits may be from the file's, as a share of the largest."""
_TWO_LOGITS_FROM_ONE = np.array([[-0.5, 0.5]])


@dataclass(frozen=True, kw_only=True)
class ForeignOptions:
    """What a model file does not say about itself, though a run does. None leaves a setting to be worked out."""

    data: Path | None
    val: Path | None
    labels: LabelList | None
    input_range: str | None
    channel_order: str | None
    size: Size | None
    healthy: Sequence[str] | None
    no_leaf: Sequence[str] | None


def from_model_file(path: Path, options: ForeignOptions, *, images: Path | None = None) -> Source:
    """Import a model in any format, and calibrate its confidence on the validation photos. `options.data` is needed."""
    try:
        return _import_model(read_model(path, options.size), path.stem, options, images)
    except UnsupportedNetworkError as error:
        raise ModelError(
            f"{path} is unfit for a device: {error}. Train an edge network with `leafedge train`"
        ) from None


def _import_model(model: ForeignModel, name: str, options: ForeignOptions, images: Path | None) -> Source:
    assert options.data is not None
    graph = fold_into_producers(from_tflite(model.network))
    check_multiply_adds(graph)
    if not graph.weighted_nodes:
        raise UnsupportedNetworkError("it has no convolution or dense layer that can be read")
    train, val = read_training_data(options.data, options.val, share=_VALIDATION_SHARE, seed=0, images=images)
    photo_labels = concatenate_datasets([train, val]).labels
    train, val = (drop_unreadable(part).relabel(photo_labels) for part in (train, val))

    # `readout` takes the file's outputs to one logit for each label. One sigmoid stands for the second of two labels.
    readout = np.eye(graph[LOGITS].channels)
    if len(readout) == 1 and not train.multi_label:
        readout = _TWO_LOGITS_FROM_ONE
    names, notes = _choose_names(options.labels, model.label_lists, readout.shape[1])
    if len(photo_labels) > readout.shape[1]:
        raise DataError(
            f"the model has {len(readout)} outputs, but the photos have {len(photo_labels)} labels "
            f"({format_names(photo_labels)}); leave out the photos of labels that it was not trained on"
        )
    print_progress("Trying the model on the photos")
    settings = work_out_settings(_apply_readout(graph, readout), train, _build_expected(model.network, options, names))

    # Keep the outputs that have a name. The photos take those names, and then the order of the outputs.
    labels, label_notes = _name_outputs(photo_labels, settings, names, readout.shape[1])
    readout = readout[:, sorted(labels)]
    own_labels = tuple(labels[output] for output in settings.outputs)
    ordered = [labels[output] for output in sorted(labels)]
    train, val = (replace(part, labels=own_labels).relabel(ordered) for part in (train, val))

    source = Source(
        graph=rewrite(settings.input_format.prepend_to(_apply_readout(graph, readout))),
        task=build_task(train, options.healthy, options.no_leaf),
        train=train,
        val=val,
        network=name,
        crop=guess_crop_name(options.data),
        suspected_mistakes=settings.mistakes,
        notes=(*notes, *settings.notes, *label_notes, *_describe_kept_operators(graph)),
    )
    source = _compare_with_file(source, model.network, settings.input_format, readout)
    return replace(source, task=calibrate_task(source.task, source.float_logits(val), val.targets))


def _choose_names(given: LabelList | None, found: list[LabelList], count: int) -> tuple[LabelList | None, list[str]]:
    """Return the names that the user gave, or else the first list beside the model that fits it, with notes."""
    if given and len(given.names) != count:
        raise DataError(
            f"the model has {count} outputs, but {given.origin} has {len(given.names)} labels "
            f"({format_names(given.names)}); list all of its labels, in order"
        )
    names = given or next((labels for labels in found if len(labels.names) == count), None)
    if names is None:
        return None, [
            f"{labels.origin} was not used: it has {len(labels.names)} labels, not {count}" for labels in found
        ]
    if repeated := [name for name, times in Counter(names.names).items() if times > 1]:
        raise DataError(f"{names.origin} has {repeated[0]!r} twice; give each output a label of its own with --labels")
    return names, [] if given else [f"the labels were read from {names.origin}"]


def _build_expected(network: Fragment, options: ForeignOptions, names: LabelList | None) -> Expected:
    """Assume what the user gave. Without an input range, a quantized file's input scale suggests one."""
    given = {field: value for field in InputFormat._fields if (value := getattr(options, field))}
    default = InputFormat(input_range=find_nearest_range(find_limits(network.input)))
    return Expected(default._replace(**given), frozenset(given), names)


def _name_outputs(
    photo_labels: Sequence[str], settings: Settings, names: LabelList | None, count: int
) -> tuple[dict[int, str], list[str]]:
    """Return the label of each output that is kept, and notes on those that are renamed, left out or not measured."""
    labels = dict(zip(settings.outputs, photo_labels, strict=True))
    notes = []
    if names is None:
        if len(labels) < count:
            kept = ", ".join(f"{output} is {labels[output]}" for output in sorted(labels))
            notes.append(
                f"the photos show what {len(labels)} of the model's {count} outputs mean ({kept}). "
                "The others have no name and were left out, so the file cannot give their answers; "
                "to keep them, list all of its labels with --labels"
            )
        return labels, notes
    renamed = {output: label for output, label in labels.items() if find_label(label, names.names) is None}
    if renamed:
        pairs = ", ".join(f"{names.names[output]} is {label}" for output, label in renamed.items())
        notes.append(f"the photos show that {pairs}; the file uses the photos' names for these")
    if unseen := [name for output, name in enumerate(names.names) if output not in labels]:
        notes.append(f"there are no photos of {', '.join(unseen)}, so nothing was measured or fitted for them")
    return dict(enumerate(names.names)) | renamed, notes


def _apply_readout(graph: Graph, readout: NDArray) -> Graph:
    """Return the graph whose logits are these combinations of the old ones."""
    head = graph[LOGITS]
    if np.array_equal(readout, np.eye(head.channels)):
        return graph
    shape = (1, 1, readout.shape[1])
    if head.op == "conv" and head.clip == NO_CLIP:
        return graph.with_nodes([replace(head, shape=shape, kernel=head.kernel @ readout, bias=head.bias @ readout)])
    graph = graph.with_name_changed(LOGITS, f"{LOGITS}/all")
    return graph.with_nodes([Node(LOGITS, "conv", (f"{LOGITS}/all",), shape, readout[None, None], np.zeros(shape[2]))])


def _describe_kept_operators(graph: Graph) -> list[str]:
    codes = Counter(operator.code for fragment in graph.fragments for operator in fragment.operators)
    if not codes:
        return []
    return [
        f"{codes.total()} operators could not be rewritten in int8 and were kept as they are "
        f"({', '.join(sorted(codes))}), so pruning, sparsity, fine-tuning "
        "and the check for one XNNPACK partition were left out"
    ]


def _compare_with_file(source: Source, network: Fragment, input_format: InputFormat, readout: NDArray) -> Source:
    """Check that the graph computes what its file does. A quantized file's own answers go to the gate instead."""
    matrix, offsets = input_format.to_matrix(network.input.shape[3])

    def run_file(photos: Dataset) -> NDArray:
        batches = load_inference_batches(photos.photos, source.framing)
        return (
            np.concatenate([network.run(batch @ matrix + offsets).reshape(len(batch), -1) for batch in batches])
            @ readout
        )

    if any(tensor and tensor.quantization for operator in network.operators for tensor in operator.inputs):
        note = "the model was already quantized; its weights were read back to float, and then quantized again"
        return replace(source, quantized_logits=run_file(source.val), notes=(*source.notes, note))
    photos = source.val.take(range(min(len(source.val), IMPORT_CHECK_PHOTOS)))
    expected = run_file(photos)
    if not np.isfinite(expected).all():
        raise UnsupportedNetworkError(
            "its outputs are not numbers, so its weights are damaged or its training diverged"
        )
    logits = compute_tensor(source.graph, source.load_images(photos.photos), LOGITS)[:, 0, 0]
    if not np.allclose(logits, expected, rtol=0, atol=_IMPORT_TOLERANCE * max(np.abs(expected).max(), 1)):
        raise UnsupportedNetworkError(IMPORT_MISMATCH)
    return source
