"""A model file loaded for inference."""

import threading
from typing import NamedTuple

from edge.errors import ModelError
from edge.vision.heatmap import HeatmapBuilder
from edge.vision.model_file import ModelFile
from edge.vision.ood import OodDetector
from edge.vision.photo import Pixels
from edge.vision.quality import Quality, measure_quality
from edge.vision.resize import resize
from edge.vision.runtime import HEATMAPS, LOGITS, POOLED, Outputs, Runtime


class Inference(NamedTuple):
    """The network's outputs for one picture, and that picture's quality."""

    outputs: Outputs
    quality: Quality


class Model:
    """A loaded network with its card, out-of-distribution detector and heat-map builder.

    Threads may share one, and then take turns.
    """

    def __init__(self, file: ModelFile, *, threads: int = 1, runtime: Runtime | None = None) -> None:
        self.card = file.card
        self.runtime = runtime or Runtime(file.network, threads=threads)
        self.ood_detector = OodDetector.from_bytes(file.ood_detector) if file.ood_detector else None
        if not self._card_fits_network():
            raise ModelError(f"{self.card.name}: its card belongs to another network; convert it again")
        shapes = self.runtime.shapes
        self.heatmap_builder = HeatmapBuilder(self.card, shapes) if HEATMAPS in shapes else None
        self._lock = threading.Lock()

    def infer(self, pixels: Pixels) -> Inference:
        """Resize a picture into the network's input, measure its quality there, and run the network."""
        with self._lock:
            quality = measure_quality(resize(pixels, self.card.input_size, out=self.runtime.input()))
            return Inference(self.runtime.run(), quality)

    def is_out_of_distribution(self, inference: Inference, limit: float = 1.0) -> bool:
        """Say whether the picture is unlike this model's crop. A `limit` above 1 is more lenient."""
        if self.ood_detector is None:
            return False
        return self.ood_detector.score(inference.outputs[POOLED], limit) > limit

    def _card_fits_network(self) -> bool:
        shapes = self.runtime.shapes
        if self.ood_detector and shapes.get(POOLED) != self.ood_detector.gaussians.shape[2:]:
            return False
        return self.runtime.input_size == self.card.input_size and shapes.get(LOGITS) == (len(self.card.task.labels),)
