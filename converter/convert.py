"""Converting a float network to an int8 model file, stage by stage.

The stages are: import, prune, sparsify, recover, equalise, quantize, fine-tune, fall back to float, add
checks (which includes the field trials), verify and write.
Those from prune to verify make one candidate, and `--prune auto` makes several to choose from.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from converter.checks.fit import add_checks, read_frames
from converter.checks.fitted_heatmaps import add_fitted_heatmaps, find_layer_to_fit, unmark_untested
from converter.checks.limits import FieldReport
from converter.edgetpu import EdgeTpuNetwork, check_graph, compile_network
from converter.graph.to_tflite import to_flatbuffer
from converter.importers.foreign import from_model_file
from converter.importers.source import Source, from_run
from converter.options import ConvertOptions, PruneSetting, parse_options
from converter.pruning.channels import Pruner
from converter.pruning.sparsify import sparsify
from converter.quantization.calibrate import Statistics, calibrate
from converter.quantization.equalise import equalise
from converter.quantization.finetune import fine_tune_int8, recover
from converter.quantization.mixed_precision import FLOAT_SHARES, describe_float_operators, keep_in_float
from converter.quantization.quantize import QuantizedGraph, choose_scales, round_weights
from converter.quantization.sensitivity import find_worst_layers
from converter.report import ConversionReport, HeatmapKind, list_notes, suggest_remedies
from converter.verify import Int8Logits, Verification, compare, count_declined, infer_gate_photos, infer_logits, verify
from edge.config.models import Strictness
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
from trainer.evaluation.metrics import Proportion
from trainer.progress import print_progress

AUTO_PRUNE_FRACTIONS: tuple[float, ...] = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_MIN_AGREEMENT = 0.99
"""If a smaller share of the answers match the float model's, the rounding is worth a fine-tuning."""


@dataclass(frozen=True)
class Candidate:
    """One int8 version of the source, as a file, and how it did against the float model."""

    quantized: QuantizedGraph
    file: ModelFile
    logits: Int8Logits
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
    background: StrPath | None = None,
    crop: str | None = None,
    images: StrPath | None = None,
    credit: str | None = None,
    data: StrPath | None = None,
    val: StrPath | None = None,
    labels: StrPath | Sequence[str] | None = None,
    input_range: str | None = None,
    channel_order: str | None = None,
    size: int | Size | None = None,
    healthy: str | Sequence[str] | None = None,
    no_leaf: str | Sequence[str] | None = None,
) -> ConversionReport:
    """Turn a training run, or another tool's model, into a verified int8 model at `out`.

    A model that loses too much against the float one is refused: nothing is written, and the report's `written`
    is False. A bad option, or a network that a device cannot run, raises `LeafedgeError`.

    Args:
        network: A run's folder; or a `.keras`, `.h5` or `.tflite` file, a SavedModel, or Teachable Machine's export.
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
        background: Pictures without the crop, which are to be `no_leaf`.
        crop: The crop's name, for the model's card.
        images: The folder of a CSV's photos, if they are not beside it or in `images/`.
        credit: Whose photos these are, and their licence, for the model's card.
        data: For another tool's model, its labelled photos.
        val: For another tool's model, its validation photos.
        labels: For another tool's model, its labels in the order of its outputs, or a text or JSON file of them.
        input_range: For another tool's model, the values it takes: "0,255", "0,1", "-1,1", "imagenet" or "caffe".
        channel_order: For another tool's model, "rgb" or "bgr". This and the two above are worked out if left out.
        size: For another tool's model that takes any size, the side or the (width, height) it was trained on.
        healthy: For another tool's model, the labels that mean no disease, or "none", if their names do not say.
        no_leaf: The same for the labels whose photos show no leaf.
    """
    return _run_stages(parse_options(locals()))


def _run_stages(options: ConvertOptions) -> ConversionReport:
    # Import. All the inputs are read first, so that a mistake in one shows before any long work.
    source = import_source(options)
    edgetpu_warnings = check_graph(source.graph, partial=options.edgetpu_partial) if options.edgetpu else []
    test_photos = _read_test_photos(source, options)
    background_frames = read_frames(options.background)
    if source.graph.fragments:  # No gradient passes through them. The source's notes say what is left out.
        options = replace(options, prune=0.0, sparsity=0.0, fine_tune=False)

    # Prune, sparsify, recover, equalise, quantize, fine-tune, add the checks and verify.
    candidate = choose_candidate(source, options, background_frames)
    failures = [*source.suspected_mistakes, *candidate.failures]
    accepted = options.force or not failures

    # Record the accuracy in the card.
    test = None
    if test_photos:
        test = compare(
            infer_logits(Diagnoser(candidate.file), test_photos), candidate.file.card.task, source, test_photos
        )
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

    graph = candidate.quantized.graph
    heatmap_kind: HeatmapKind = "exact" if HEATMAPS in graph.nodes else "fitted" if find_layer_to_fit(graph) else "none"
    notes = [
        *source.notes,
        *describe_float_operators(graph),
        *edgetpu_warnings,
        *(candidate.field_report.notes if candidate.field_report else []),
        *list_notes(file.card, heatmap_kind=heatmap_kind, tested=test is not None, untouched=untouched),
    ]
    return ConversionReport(
        file=options.out if accepted else None,
        card=file.card,
        size=len(content),
        compressed_size=len(zlib.compress(content)),
        heatmaps=heatmap_kind != "none",
        fine_tuned=candidate.fine_tuned,
        verification=candidate.verification,
        declined=count_declined(file, source.device_val) if file.ood_detector else Proportion(0, 0),
        test=test,
        edgetpu=compiled,
        failures=failures,
        worst_layers=[] if candidate.passes else find_worst_layers(candidate.quantized, source),
        advice=suggest_remedies(file.card, source, lost_accuracy=not candidate.passes, fine_tune=options.fine_tune)
        if failures
        else [],
        notes=notes,
    )


def import_source(options: ConvertOptions) -> Source:
    """Read the run or the model file as a float graph, with its labels and photos."""
    if options.is_run:
        source = from_run(options.network)
    else:
        source = from_model_file(options.network, options.foreign, images=options.images)
    return replace(source, crop=options.crop or source.crop, credit=options.credit or source.credit)


def choose_candidate(source: Source, options: ConvertOptions, background: Sequence[Pixels]) -> Candidate:
    """Build the candidate with the pruning that was asked for, or search for the most that passes."""
    prune = source.prune if options.prune is None else options.prune
    statistics = calibrate(source.graph, source.calibration_images)
    pruner = Pruner(source.graph, statistics, source.calibration_images) if prune else None

    def build(fraction: float) -> Candidate:
        candidate = build_candidate(source, statistics, pruner, options, fraction)
        if options.force or (candidate.passes and not source.suspected_mistakes):  # Otherwise it is sure to be refused.
            return _add_checks_and_verify(candidate, source, options, background)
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
    best = rounded
    if options.fine_tune and not (rounded.passes and agrees):
        print_progress("Rounding changed too many answers, so the int8 model is fine-tuned against the float one")
        trained = fine_tune_int8(quantized, source, epochs=options.epochs)
        tuned = _pack_and_verify(trained, source, options, fine_tuned=True)
        best = max(rounded, tuned, key=lambda candidate: (candidate.passes, candidate.verification.agreement.right))

    # Fall back to float for another tool's model, which its user often cannot train again. That cannot win back what
    # pruning or sparsity lost, and an Edge TPU runs only int8.
    if best.passes or options.is_run or compressed or options.edgetpu or source.suspected_mistakes:
        return best
    for share in FLOAT_SHARES:
        print_progress(f"Int8 loses too much, so {share:.0%} of the layers are tried in float")
        mixed = _pack_and_verify(keep_in_float(quantized, share), source, options, fine_tuned=False)
        if mixed.passes:
            return mixed
    return best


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
    logits = infer_gate_photos(file, source)
    return Candidate(quantized, file, logits, verify(file, logits, source, options.budget), fine_tuned)


def _add_checks_and_verify(
    candidate: Candidate, source: Source, options: ConvertOptions, background: Sequence[Pixels]
) -> Candidate:
    print_progress("Fitting the checks, and trying the model in the field")
    quantized = candidate.quantized
    if fitted_layer := find_layer_to_fit(quantized.graph):
        quantized = add_fitted_heatmaps(quantized, fitted_layer, source.calibration_images, source.task)
    file, report = add_checks(quantized, candidate.file.card, source, background=background)
    if fitted_layer:
        file = unmark_untested(file)
    verification = verify(file, candidate.logits, source, options.budget)
    return replace(candidate, file=file, verification=verification, field_report=report)


def _read_test_photos(source: Source, options: ConvertOptions) -> Dataset | None:
    if options.test is None:
        return None
    photos = read_part(options.test, "test", images=options.images, known=source.task.labels)
    return drop_unreadable(photos).relabel(source.task.labels)
