"""Converting a float network to an int8 model file, stage by stage.

The stages are: import, prune, sparsify, recover, equalise, quantize, fine-tune, add checks (which
includes the field trials), verify and write.
Those from prune to verify make one candidate, and `--prune auto` makes several to choose from.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from converter.checks.fit import add_checks, read_frames
from converter.checks.limits import FieldReport
from converter.checks.ood import MIN_FIELD_FRAMES
from converter.edgetpu import EdgeTpuNetwork, check_graph, compile_network
from converter.graph.to_tflite import to_flatbuffer
from converter.importers.keras_file import from_keras_file
from converter.importers.source import Source, from_run
from converter.options import ConvertOptions, PruneSetting, parse_options
from converter.pruning.channels import Pruner
from converter.pruning.sparsify import sparsify
from converter.quantization.calibrate import Statistics, calibrate
from converter.quantization.equalise import equalise
from converter.quantization.finetune import fine_tune_int8, recover
from converter.quantization.quantize import QuantizedGraph, choose_scales, round_weights
from converter.quantization.sensitivity import find_worst_layers
from converter.report import ConversionReport, list_notes, suggest_remedies
from converter.verify import Verification, compare, verify
from edge.config.models import Strictness
from edge.errors import DataError
from edge.system.files import atomic_write
from edge.vision.card import Checks, ModelCard
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile
from edge.vision.photo import Pixels, Size
from edge.vision.runtime import HEATMAPS
from trainer.arguments import StrPath
from trainer.data.cache import drop_unreadable
from trainer.data.dataset import Dataset
from trainer.data.duplicates import shares_photos
from trainer.data.readers.layout import read_part
from trainer.progress import print_progress

AUTO_PRUNE_FRACTIONS: tuple[float, ...] = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_MIN_AGREEMENT = 0.99
"""If a smaller share of the answers match the float model's, the rounding is worth a fine-tuning."""


@dataclass(frozen=True)
class Candidate:
    """One int8 version of the source, as a file, and how it did against the float model."""

    quantized: QuantizedGraph
    file: ModelFile
    verification: Verification
    fine_tuned: bool
    field_report: FieldReport | None = None
    """None until the checks have been added."""

    @property
    def failures(self) -> list[str]:
        return [*self.verification.failures, *(self.field_report.failures if self.field_report else [])]

    @property
    def passes(self) -> bool:
        return not self.failures


def convert(
    network: StrPath,
    *,
    out: StrPath,
    prune: PruneSetting | None = None,
    sparsity: float = 0.0,
    epochs: int | None = None,
    fine_tune: bool = True,
    max_loss: float = 1.0,
    max_recall_loss: float = 5.0,
    max_disagreement: float = 5.0,
    strictness: Strictness = "normal",
    force: bool = False,
    test: StrPath | None = None,
    edgetpu: bool = False,
    edgetpu_partial: bool = False,
    field: StrPath | None = None,
    background: StrPath | None = None,
    crop: str | None = None,
    images: StrPath | None = None,
    credit: str | None = None,
    data: StrPath | None = None,
    val: StrPath | None = None,
    labels: str | Sequence[str] | None = None,
    input_range: str | None = None,
    size: int | Size | None = None,
    healthy: str | Sequence[str] | None = None,
    no_leaf: str | Sequence[str] | None = None,
) -> ConversionReport:
    """Turn a training run, or your own `.keras` model, into a verified int8 model at `out`.

    A model that loses too much against the float one is refused: nothing is written, and the report's `written`
    is False. A bad option, or a network that a device cannot run, raises `LeafedgeError`.

    Args:
        network: A run's folder, or a `.keras` file.
        out: The `.tflite` file to write.
        prune: The share of the multiply-adds to remove, up to 0.9, or "auto". None takes the recipe's.
        sparsity: The share of the weights to set to zero, up to 0.95, for a smaller download.
        epochs: The epochs of recovery after pruning, and of fine-tuning.
        fine_tune: Whether to fine-tune if rounding to int8 changes too many answers.
        max_loss: The percentage points of accuracy that may be lost.
        max_recall_loss: The percentage points of any label's recall that may be lost.
        max_disagreement: The percentage of answers that may change.
        strictness: How readily the model declines: "lenient", "normal" or "strict". A config may override it.
        force: Write the file even if it fails. Its card records that.
        test: Labelled photos to report on. They decide nothing.
        edgetpu: Also compile for a Coral Edge TPU, into the same file.
        edgetpu_partial: The same, accepting that some operators stay on the CPU.
        field: Unlabelled frames of the crop from your camera, so that they do not count as unfamiliar.
        background: Pictures without the crop, which are to be `no_leaf`.
        crop: The crop's name, for the model's card.
        images: The folder of a CSV's photos, if they are not beside it or in `images/`.
        credit: Whose photos these are, and their licence, for the model's card.
        data: For a `.keras` file, its labelled photos.
        val: For a `.keras` file, its validation photos.
        labels: For a `.keras` file, its labels in the order of its outputs.
        input_range: For a `.keras` file, the values it takes: "0,255" (the default), "0,1", "-1,1" or "imagenet".
        size: For a `.keras` file that takes any size, the side or the (width, height) it was trained on.
        healthy: For a `.keras` file, the labels that mean no disease, or "none", if their names do not say.
        no_leaf: The same for the labels whose photos show no leaf.
    """
    return _run_stages(parse_options(locals()))


def _run_stages(options: ConvertOptions) -> ConversionReport:
    # Import. All the inputs are read first, so that a mistake in one shows before any long work.
    source = import_source(options)
    edgetpu_warnings = check_graph(source.graph, partial=options.edgetpu_partial) if options.edgetpu else []
    test_photos = _read_test_photos(source, options)
    field_frames = read_frames(options.field)
    background_frames = read_frames(options.background)
    if 0 < len(field_frames) < MIN_FIELD_FRAMES:
        raise DataError(f"--field needs at least {MIN_FIELD_FRAMES} frames")

    # Prune, sparsify, recover, equalise, quantize, fine-tune, add the checks and verify.
    candidate = choose_candidate(source, options, field_frames, background_frames)
    failures = [*source.suspected_mistakes, *candidate.failures]
    accepted = options.force or not failures

    # Record the accuracy in the card.
    test = compare(Diagnoser(candidate.file), source, test_photos) if test_photos else None
    untouched = test_photos is not None and not shares_photos(test_photos, [source.train, source.val])
    measured = (test or candidate.verification.validation).to_measured(untouched=untouched, overridden=failures)
    file = candidate.file.with_card(measured=measured)

    # Write.
    compiled: EdgeTpuNetwork | None = None
    if accepted and options.edgetpu:
        compiled = compile_network(file.network, partial=options.edgetpu_partial)
        file = replace(file, edgetpu=compiled.network)
    content = file.to_bytes()
    if accepted:
        with atomic_write(options.out) as draft:
            draft.write_bytes(content)

    has_heatmaps = HEATMAPS in candidate.quantized.graph.outputs
    notes = [
        *edgetpu_warnings,
        *(candidate.field_report.notes if candidate.field_report else []),
        *list_notes(file.card, has_heatmaps=has_heatmaps, tested=test is not None, untouched=untouched),
    ]
    return ConversionReport(
        file=options.out if accepted else None,
        card=file.card,
        size=len(content),
        compressed_size=len(zlib.compress(content)),
        heatmaps=has_heatmaps,
        fine_tuned=candidate.fine_tuned,
        verification=candidate.verification,
        test=test,
        edgetpu=compiled,
        failures=failures,
        worst_layers=[] if candidate.passes else find_worst_layers(candidate.quantized, source),
        advice=suggest_remedies(file.card, lost_accuracy=not candidate.passes, fine_tune=options.fine_tune)
        if failures
        else [],
        notes=notes,
    )


def import_source(options: ConvertOptions) -> Source:
    """Read the run or the Keras file as a float graph, with its labels and photos."""
    if options.network.is_dir():
        source = from_run(options.network)
    else:
        source = from_keras_file(options.network, options.keras, images=options.images)
    return replace(source, crop=options.crop or source.crop, credit=options.credit or source.credit)


def choose_candidate(
    source: Source, options: ConvertOptions, field: Sequence[Pixels], background: Sequence[Pixels]
) -> Candidate:
    """Build the candidate with the pruning that was asked for, or search for the most that passes."""
    prune = source.prune if options.prune is None else options.prune
    statistics = calibrate(source.graph, source.calibration_images)
    pruner = Pruner(source.graph, statistics, source.calibration_images) if prune else None

    def build(fraction: float) -> Candidate:
        candidate = build_candidate(source, statistics, pruner, options, fraction)
        if options.force or (candidate.passes and not source.suspected_mistakes):  # Otherwise it is sure to be refused.
            print_progress("Fitting the checks, and trying the model in the field")
            file, report = add_checks(
                candidate.quantized, candidate.file.card, source, field=field, background=background
            )
            return replace(candidate, file=file, verification=verify(file, source, options.budget), field_report=report)
        return candidate

    return find_most_pruned(build) if prune == "auto" else build(prune)


def find_most_pruned(build: Callable[[float], Candidate]) -> Candidate:
    """Bisect for the largest fraction whose candidate passes. If none does, return the unpruned candidate."""
    best = None
    fractions = AUTO_PRUNE_FRACTIONS
    while fractions:
        middle = len(fractions) // 2
        candidate = build(fractions[middle])
        if candidate.passes:
            best = candidate
            fractions = fractions[middle + 1 :]
        else:
            print_progress(f"Too much: {candidate.failures[0]}")
            fractions = fractions[:middle]
    return best or build(0)


def build_candidate(
    source: Source, statistics: Statistics, pruner: Pruner | None, options: ConvertOptions, prune: float
) -> Candidate:
    """Take the source's graph, whose `statistics` are given, through every stage that changes its weights."""
    graph = source.graph
    compressed = bool(prune or options.sparsity)

    # Prune whole channels.
    if pruner and prune:
        print_progress(f"Pruning {prune:.0%} of the multiply-adds")
        graph = pruner.prune(prune)
        statistics = calibrate(graph, source.calibration_images)

    # Sparsify the weights.
    if options.sparsity:
        graph = sparsify(graph, statistics, options.sparsity)

    # Recover the accuracy that those two lost, by distillation.
    if compressed:
        graph = recover(graph, statistics, source, epochs=options.epochs)
        statistics = calibrate(graph, source.calibration_images)

    # Equalise the channels' ranges (cross-layer equalisation).
    graph, statistics = equalise(graph, statistics)

    # Quantize (post-training quantization, with bias correction).
    scales = choose_scales(graph, statistics)
    quantized = QuantizedGraph(graph, statistics, scales, round_weights(graph, scales, statistics))
    rounded = _pack_and_verify(quantized, source, options, fine_tuned=False)

    # Fine-tune (quantization-aware training) if that may help. It can win back what rounding lost, but not what
    # pruning or sparsity lost, so low agreement alone is no reason to fine-tune a compressed graph.
    agrees = compressed or rounded.verification.agreement.share >= _MIN_AGREEMENT
    if not options.fine_tune or (rounded.passes and agrees):
        return rounded
    print_progress("Rounding changed too many answers, so the int8 model is fine-tuned against the float one")
    quantized = fine_tune_int8(quantized, source, epochs=options.epochs)
    tuned = _pack_and_verify(quantized, source, options, fine_tuned=True)
    return max(rounded, tuned, key=lambda candidate: (candidate.passes, candidate.verification.agreement.right))


def _pack_and_verify(
    quantized: QuantizedGraph, source: Source, options: ConvertOptions, *, fine_tuned: bool
) -> Candidate:
    graph = quantized.graph
    card = ModelCard(
        name=source.crop,
        crop=source.crop,
        task=source.task,
        input_size=graph.input_size,
        fit=source.fit,
        checks=Checks(strictness=options.strictness),
        network=source.network,
        pruned=round(1 - graph.multiply_adds / source.graph.multiply_adds, 3),
        sparsity=options.sparsity,
        credit=source.credit,
    )
    file = ModelFile(to_flatbuffer(graph, quantized.scales, quantized.weights), card)
    return Candidate(quantized, file, verify(file, source, options.budget), fine_tuned)


def _read_test_photos(source: Source, options: ConvertOptions) -> Dataset | None:
    if options.test is None:
        return None
    photos = read_part(options.test, "test", images=options.images, known=source.task.labels)
    return drop_unreadable(photos).relabel(source.task.labels)
