"""Photo in, Diagnosis out."""

import os
import threading

import numpy as np
from numpy.typing import NDArray

from edge.errors import ModelError, PhotoError
from edge.vision.diagnosis import Diagnosis
from edge.vision.heatmap import find_peak, normalise
from edge.vision.model_file import DEFAULT_MODEL, ModelFile, load_model
from edge.vision.photo import Pixels
from edge.vision.resize import read_input, resize
from edge.vision.runtime import HEATMAPS, LOGITS, Runtime
from edge.vision.verdict import judge

Photo = str | os.PathLike[str] | bytes | Pixels


class Diagnoser:
    """Diagnoses photos with one model: a bundled one by name, or a `.tflite` from `leafedge convert`.

    Threads may share one, and then take turns; give each its own to use several cores.
    """

    def __init__(
        self, model: str | os.PathLike[str] | ModelFile = DEFAULT_MODEL, *, threads: int = 1
    ) -> None:
        file = model if isinstance(model, ModelFile) else load_model(model)
        self.card = file.card
        self.runtime = Runtime(file.network, threads=threads)
        self._turn = threading.Lock()
        expected = (self.card.input_size, (len(self.card.task.labels),))
        if (self.runtime.input_size, self.runtime.shapes.get(LOGITS)) != expected:
            raise ModelError(f"{self.card.name}: its card belongs to another network; convert it again")

    def diagnose(self, photo: Photo, *, source: str | None = None) -> Diagnosis:
        """Diagnose a photo file, its bytes, or a `uint8` RGB array shaped (height, width, 3).

        `source` names the picture in the result, and defaults to the file's path.
        Raises `PhotoError` if it cannot be read.
        """
        if source is None and isinstance(photo, str | os.PathLike):
            source = os.fsencode(photo).decode(errors="replace")
        outputs = self.infer(photo)
        verdict = judge(outputs[LOGITS], self.card.task)
        evidence = outputs[HEATMAPS][..., verdict.suspect] if HEATMAPS in outputs else None
        return Diagnosis(
            source=source,
            model=self.card.name,
            status=verdict.status,
            labels=verdict.labels,
            confidence=verdict.confidence,
            scores=verdict.scores,
            hotspot=None if evidence is None else find_peak(evidence, self.card.heatmap_extent),
            heatmap=None if evidence is None else normalise(evidence),
            heatmap_extent=self.card.heatmap_extent,
        )

    def infer(self, photo: Photo) -> dict[str, NDArray[np.float32]]:
        """The network's raw outputs for a photo, by name."""
        size = self.card.input_size
        pixels = read_input(photo, size) if isinstance(photo, str | os.PathLike | bytes) else _checked(photo)
        with self._turn:
            resize(pixels, size, out=self.runtime.input())
            return self.runtime.run()


def _checked(photo: Pixels) -> Pixels:
    pixels = np.asarray(photo)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or pixels.size == 0:
        raise PhotoError(
            f"expected a path or a uint8 RGB array shaped (height, width, 3), not {pixels.dtype} {pixels.shape}"
        )
    return pixels
