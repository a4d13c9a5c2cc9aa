"""A model file loaded for inference, and the checks that decide whether its answer may be given."""

import math
import threading
from typing import NamedTuple, get_args

import cv2

from edge.config.models import Strictness, parse_strictness
from edge.config.scan import WHOLE_PHOTO
from edge.errors import ModelError
from edge.vision.diagnosis import Reason, Status
from edge.vision.framing import Placement
from edge.vision.heatmap import Grid, HeatmapBuilder
from edge.vision.model_file import ModelFile
from edge.vision.ood import CentreDetector, Features, GaussianDetector, OodDetector
from edge.vision.photo import Pixels
from edge.vision.quality import Quality, find_quality_fault, measure_quality
from edge.vision.resize import resize
from edge.vision.runtime import HEATMAPS, LOGITS, POOLED, Outputs, Runtime
from edge.vision.verdict import Assessment, Verdict, judge


class Inference(NamedTuple):
    """The network's outputs for one picture, with that picture's quality, size and place in the input."""

    outputs: Outputs
    quality: Quality
    pixel_count: int
    placement: Placement


class Model:
    """A loaded network with its card, out-of-distribution detector and heat-map builder.

    Threads may share one, and then take turns.
    """

    def __init__(
        self,
        file: ModelFile,
        *,
        strictness: Strictness | None = None,
        threads: int = 1,
        runtime: Runtime | None = None,
    ) -> None:
        self.card = file.card
        self.strictness = self.card.checks.strictness if strictness is None else parse_strictness(strictness)
        self.runtime = runtime or Runtime(file.network, threads=threads)
        self.ood_detector = _load_detector(file)
        if not self._card_fits_network():
            raise ModelError(f"{self.card.name}: its card belongs to another network; convert it again")
        shapes = self.runtime.shapes
        self.heatmap_builder = HeatmapBuilder(self.card, shapes) if HEATMAPS in shapes else None
        detector = self.ood_detector
        self._leaf_counter = detector if isinstance(detector, CentreDetector) and detector.leaf_counter.size else None
        self._framing = self.card.framing
        self._lock = threading.Lock()

    def infer(self, pixels: Pixels) -> Inference:
        """Fit a photo into the network's input, measure its quality there, and run the network."""
        with self._lock:
            image, placement = self._framing.place(pixels, out=self.runtime.input())
            quality = measure_quality(image)
            del image  # LiteRT will not run while a view of its input is alive.
            return Inference(self.runtime.run(), quality, pixels.shape[0] * pixels.shape[1], placement)

    def infer_tile(self, tile: Pixels, *, flip: int | None = None) -> Inference:
        """Run the network on a picture that has about the input's shape, without turning it.

        `flip` is an axis to mirror it along: 0 for its rows and 1 for its columns.
        """
        with self._lock:
            image = resize(tile, self.card.input_size, out=self.runtime.input())
            if flip is not None:
                cv2.flip(image, flip, dst=image)
            quality = measure_quality(image)
            del image
            return Inference(self.runtime.run(), quality, tile.shape[0] * tile.shape[1], Placement())

    def assess(self, inference: Inference) -> Assessment:
        """Judge a whole photo from its inference, and decline it if a check fails."""
        verdict = judge(inference.outputs[LOGITS], self.card.task)
        declined, reason = self._run_checks(inference, verdict)
        builder = self.heatmap_builder
        if builder is None:
            return Assessment(verdict, declined, reason, None, WHOLE_PHOTO)
        outputs, placement = inference.outputs, inference.placement

        def build_heatmap(label: int) -> Grid:
            return placement.map_grid(builder.build(outputs, label), builder.extent)

        return Assessment(verdict, declined, reason, build_heatmap, placement.map_extent(builder.shape, builder.extent))

    def measure_tile_distance(self, tile: Inference) -> float:
        """Return how unlike the crop a scan's tile is, as a multiple of the limit for showing it."""
        task = self.card.task
        if task.background and judge(tile.outputs[LOGITS], task).status == "no_leaf":
            return math.inf
        if self.ood_detector is None:
            return 0.0
        limits = self.card.checks.ood_limits
        limit = self.card.checks.max_tile_distance * limits[self.strictness].distance / limits["normal"].distance
        return self.ood_detector.measure_tile_distance(tile.outputs[POOLED]) / limit

    @property
    def can_count_leaves(self) -> bool:
        """Whether one inference tells a close-up from a canopy. It does for files of format 3 that have the checks."""
        return self._leaf_counter is not None

    def count_leaves_across(self, inference: Inference) -> float:
        """Estimate how many close-ups would fit across the network's input. It is 1 if the model cannot tell."""
        return self._leaf_counter.count_leaves_across(inference.outputs[POOLED]) if self._leaf_counter else 1.0

    def is_canopy(self, whole: Inference) -> bool:
        return self.count_leaves_across(whole) > self.card.checks.canopy_leaves_across

    def measure_excess_doubt(self, features: Features, verdict: Verdict) -> float:
        """Return how far the doubt about an answer is above the limit for a close-up."""
        if self.ood_detector is None:
            return 0.0
        return self.ood_detector.score(features, verdict).doubt - self._get_doubt_limit(verdict)

    def _get_doubt_limit(self, verdict: Verdict) -> float:
        limits = self.card.checks.ood_limits[self.strictness]
        return limits.healthy_doubt if verdict.status == "healthy" else limits.doubt

    def _run_checks(self, inference: Inference, verdict: Verdict) -> tuple[Status | None, Reason | None]:
        """Return the status with which the photo is declined, if it is, and the reason if there is one."""
        checks = self.card.checks
        if fault := find_quality_fault(inference.quality, inference.pixel_count, checks):
            return "poor_image", fault
        if verdict.status == "no_leaf":
            return "no_leaf", None
        if self.ood_detector:
            distance, doubt = self.ood_detector.score(inference.outputs[POOLED], verdict)
            if distance > checks.ood_limits[self.strictness].distance:
                may_be_leaf = inference.quality.shows_foliage and distance < math.inf
                return ("unsure", "unfamiliar") if may_be_leaf else ("no_leaf", None)
            if doubt > self._get_doubt_limit(verdict):
                return "unsure", None
        if verdict.confidence < checks.min_confidence:
            return "unsure", None
        return None, None

    def _card_fits_network(self) -> bool:
        shapes = self.runtime.shapes
        if self.ood_detector:
            has_limits = set(self.card.checks.ood_limits) == set(get_args(Strictness))
            if not has_limits or shapes.get(POOLED) != (self.ood_detector.feature_count,):
                return False
        return self.runtime.input_size == self.card.input_size and shapes.get(LOGITS) == (len(self.card.task.labels),)


def _load_detector(file: ModelFile) -> OodDetector | None:
    # Every card of format 1 is given limits as it is read, so only a later one shows that it needs a detector.
    if not file.ood_detector and (file.card.format == 1 or not file.card.checks.ood_limits):
        return None
    try:
        return (GaussianDetector if file.card.format == 1 else CentreDetector).from_bytes(file.ood_detector)
    except ValueError as error:
        raise ModelError(f"{file.card.name}: its checks are damaged ({error}); convert it again") from None
