"""One try at an int8 model: the stages from a float graph to a verified file, in order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from converter.blame import most_pruned, worst_rounded
from converter.calibrate import Statistics, calibrate
from converter.equalise import equalise
from converter.flatbuffer import to_flatbuffer
from converter.gate import Budget
from converter.graph import Graph
from converter.prune import Pruner
from converter.quantize import Scales, Weights, choose_scales, round_weights
from converter.recover import recover
from converter.source import Source
from converter.sparsify import sparsify
from converter.verify import Verification, verify
from edge.vision.card import ModelCard
from edge.vision.model_file import ModelFile
from trainer.batches import plain_batches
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
