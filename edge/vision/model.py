"""A loaded model, and what one look at a picture tells it."""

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
    outputs: Outputs
    quality: Quality


class Model:
    """Threads may share one, and then take turns."""

    def __init__(self, file: ModelFile, *, threads: int = 1, runtime: Runtime | None = None) -> None:
        self.card = card = file.card
        self.runtime = runtime = runtime or Runtime(file.network, threads=threads)
        self.familiarity = OodDetector.from_bytes(file.familiarity) if file.familiarity else None
        self._turn = threading.Lock()
        fits = (runtime.input_size, runtime.shapes.get(LOGITS)) == (card.input_size, (len(card.task.labels),))
        if not fits or (self.familiarity and runtime.shapes.get(POOLED) != self.familiarity.scenes.shape[2:]):
            raise ModelError(f"{card.name}: its card belongs to another network; convert it again")
        self.mapper = HeatmapBuilder(card, runtime.shapes) if HEATMAPS in runtime.shapes else None

    def look(self, pixels: Pixels) -> Inference:
        with self._turn:
            quality = measure_quality(resize(pixels, self.card.input_size, out=self.runtime.input()))
            return Inference(self.runtime.run(), quality)

    def is_strange(self, look: Inference, slack: float = 1.0) -> bool:
        return bool(self.familiarity and self.familiarity.strangeness(look.outputs[POOLED], slack) > slack)
