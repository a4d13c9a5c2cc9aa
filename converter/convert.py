"""From a float network to a model file that has passed the gate, or to a refusal."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from converter import edgetpu
from converter.checks.fit import add_checks, read_frames
from converter.checks.ood import FEWEST_FRAMES
from converter.graph.ir import Graph
from converter.graph.to_tflite import to_flatbuffer
from converter.importers.source import Source
from converter.pruning.channels import Pruner
from converter.pruning.sparsify import sparsify
from converter.quantization.calibrate import Statistics, calibrate
from converter.quantization.equalise import equalise
from converter.quantization.finetune import recover
from converter.quantization.quantize import Scales, Weights, choose_scales, round_weights
from converter.quantization.sensitivity import most_pruned, worst_rounded
from converter.report import ConversionReport
from converter.verify import Budget, Comparison, Verification, compare, verify
from edge.errors import DataError
from edge.system.files import atomic_write
from edge.vision.card import Measured, ModelCard
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile
from edge.vision.runtime import HEATMAPS
from trainer.data.cache import drop_unreadable
from trainer.data.dataset import Dataset
from trainer.data.duplicates import shares_photos
from trainer.data.loader import plain_batches
from trainer.progress import say

CALIBRATION_PHOTOS = 200
AGREEMENT_PHOTOS = 1000
_CLOSE_ENOUGH = 0.99
"""Below this share of answers the same as the float model's, rounding is worth a fine-tuning."""


@dataclass(frozen=True)
class Candidate:
    graph: Graph
    statistics: Statistics
    scales: Scales
    weights: dict[str, Weights]
    file: ModelFile
    verification: Verification
    fine_tuned: bool


class Workshop:
    """Makes candidates from one source, sharing the work that they have in common."""

    def __init__(self, source: Source, budget: Budget, *, sparsity: float, epochs: int | None, fine_tune: bool) -> None:
        self._source, self._budget = source, budget
        self._sparsity, self._epochs, self._fine_tune = sparsity, epochs, fine_tune
        self._training = source.train.sample(AGREEMENT_PHOTOS)
        photos = self._training.photos[:CALIBRATION_PHOTOS]
        self._images = np.concatenate(list(plain_batches(photos, source.graph.input_size)))
        self._statistics = calibrate(source.graph, self._images)

    def candidate(self, prune: float) -> Candidate:
        graph, statistics = self._source.graph, self._statistics
        if prune:
            say(f"Pruning {prune:.0%} of the multiply-adds")
            graph = self._pruner.pruned(prune)
            statistics = calibrate(graph, self._images)
        if self._sparsity:
            graph = sparsify(graph, statistics, self._sparsity)
        if prune or self._sparsity:
            graph = recover(graph, statistics, self._source, epochs=self._epochs)
            statistics = calibrate(graph, self._images)

        graph, statistics = equalise(graph, statistics)
        scales = choose_scales(graph, statistics)
        rounded = self._finished(graph, statistics, scales, fine_tuned=False)
        # What pruning loses, a little more training will not bring back; what rounding loses, it may.
        close = prune or self._sparsity or rounded.verification.agreement.share >= _CLOSE_ENOUGH
        if not self._fine_tune or (close and not rounded.verification.failures):
            return rounded

        say("Rounding changed too many answers, so the int8 model is fine-tuned against the float one")
        graph = recover(graph, statistics, self._source, epochs=self._epochs, scales=scales)
        tuned = self._finished(graph, statistics, scales, fine_tuned=True)
        return max(rounded, tuned, key=lambda it: (not it.verification.failures, it.verification.agreement.right))

    def verify(self, file: ModelFile) -> Verification:
        return verify(file, self._source, self._training, self._budget)

    def worst_layers(self, candidate: Candidate) -> list[str]:
        return most_pruned(candidate.graph, self._source.graph) or worst_rounded(
            candidate.graph, candidate.scales, candidate.weights, self._images
        )

    @cached_property
    def _pruner(self) -> Pruner:
        return Pruner(self._source.graph, self._statistics, self._images)

    def _finished(self, graph: Graph, statistics: Statistics, scales: Scales, *, fine_tuned: bool) -> Candidate:
        # Fine-tuning has already trained the biases against the rounded kernels.
        weights = round_weights(graph, scales, None if fine_tuned else statistics)
        card = ModelCard(
            name=self._source.crop,
            crop=self._source.crop,
            task=self._source.task,
            input_size=graph.input_size,
            network=self._source.network,
            pruned=round(1 - graph.multiply_adds / self._source.graph.multiply_adds, 3),
            sparsity=self._sparsity,
            credit=self._source.credit,
        )
        file = ModelFile(to_flatbuffer(graph, scales, weights), card)
        return Candidate(graph, statistics, scales, weights, file, self.verify(file), fine_tuned)


_DEFAULT_BUDGET = Budget()
AUTO_FRACTIONS: tuple[float, ...] = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


@dataclass(frozen=True, kw_only=True)
class ConvertOptions:
    prune: float | Literal["auto"] | None = None
    """None takes the recipe's."""
    sparsity: float = 0.0
    epochs: int | None = None
    fine_tune: bool = True
    budget: Budget = _DEFAULT_BUDGET
    field: Path | None = None
    """Unlabelled frames of the crop, from the camera that will use the model."""
    background: Path | None = None
    """Pictures that are not the crop."""
    force: bool = False
    edgetpu: bool = False
    edgetpu_partial: bool = False


def convert(
    source: Source, out: Path, options: ConvertOptions, *, test: Dataset | None = None, doubts: Sequence[str] = ()
) -> ConversionReport:
    """Write `out` only if the file passes, or `force` is set. `test` photos are reported and decide nothing.

    `doubts` about the source count as failed checks.
    """
    notes = edgetpu.check_graph(source.graph, partial=options.edgetpu_partial) if options.edgetpu else []
    test = test and drop_unreadable(test).relabelled(source.task.labels)
    frames, background = read_frames(options.field), read_frames(options.background)
    if 0 < len(frames) < FEWEST_FRAMES:
        raise DataError(f"--field needs at least {FEWEST_FRAMES} frames")
    workshop = Workshop(
        source, options.budget, sparsity=options.sparsity, epochs=options.epochs, fine_tune=options.fine_tune
    )
    prune = source.prune if options.prune is None else options.prune
    candidate = _most_pruned(workshop) if prune == "auto" else workshop.candidate(prune)
    if options.force or not (doubts or candidate.verification.failures):
        say("Fitting the checks")
        file = add_checks(candidate, source, field=frames, background=background)
        candidate = replace(candidate, file=file, verification=workshop.verify(file))
    failures = [*doubts, *candidate.verification.failures]
    accepted = options.force or not failures

    network, card = candidate.file.network, candidate.file.card
    tested = compare(Diagnoser(candidate.file), source, test) if test else None
    untouched = test is not None and not shares_photos(test, [source.train, source.val])
    card = msgspec.structs.replace(
        card, measured=_measured(tested or candidate.verification.validation, untouched, failures)
    )
    compiled = (
        edgetpu.compile_network(network, partial=options.edgetpu_partial) if options.edgetpu and accepted else None
    )
    content = replace(candidate.file, card=card, edgetpu=compiled.network if compiled else b"").to_bytes()
    if accepted:
        with atomic_write(out) as draft:
            draft.write_bytes(content)

    heatmaps = HEATMAPS in candidate.graph.outputs
    if not heatmaps:
        notes.append("this model has no heat map: that needs a head of global average pooling and one dense layer")
    if not untouched:
        notes.append(
            "some test photos are also training or validation photos, so their accuracy flatters"
            if test
            else "validation photos also guide training, so their accuracy can flatter; --test measures on others"
        )
    return ConversionReport(
        file=out if accepted else None,
        card=card,
        size=len(content),
        compressed_size=len(zlib.compress(content)),
        heatmaps=heatmaps,
        fine_tuned=candidate.fine_tuned,
        verification=candidate.verification,
        test=tested,
        edgetpu=compiled,
        failures=failures,
        worst_layers=workshop.worst_layers(candidate) if candidate.verification.failures else [],
        advice=_advice(candidate, options) if failures else [],
        notes=notes,
    )


def _most_pruned(workshop: Workshop) -> Candidate:
    """Bisect for the largest fraction that passes the gate."""
    best, fractions = None, AUTO_FRACTIONS
    while fractions:
        middle = len(fractions) // 2
        candidate = workshop.candidate(fractions[middle])
        if candidate.verification.failures:
            say(f"Too much: {candidate.verification.failures[0]}")
            fractions = fractions[:middle]
        else:
            best, fractions = candidate, fractions[middle + 1 :]
    return best or workshop.candidate(0)


def _measured(comparison: Comparison, untouched: bool, failures: Sequence[str]) -> Measured:
    return Measured(
        photos=len(comparison.after.truth),
        accuracy=round(comparison.after.accuracy, 4),
        float_accuracy=round(comparison.before.accuracy, 4),
        untouched=untouched,
        overridden=tuple(failures),
    )


def _advice(candidate: Candidate, options: ConvertOptions) -> list[str]:
    card, lossy = candidate.file.card, bool(candidate.verification.failures)
    steps = {
        "check --labels and --input-range against the code that trained the model": not lossy,
        "prune less, or let --prune auto find how much": card.pruned,
        "lower --sparsity": card.sparsity,
        "leave out --no-fine-tune": lossy and not options.fine_tune,
        "recover for longer with a larger --epochs": lossy and (card.pruned or card.sparsity or options.fine_tune),
        "train for longer: a model that is unsure of many photos changes its answers easily": lossy,
        "train with --arch mobilenet-v2, which rounds best": lossy
        and not card.pruned
        and card.network != "mobilenet-v2",
        "accept the loss with --force; the card will record it": True,
    }
    return [step for step, applies in steps.items() if applies]
