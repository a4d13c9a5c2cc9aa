"""`Diagnoser`, the one way from a photo to a `Diagnosis`."""

import os
from functools import partial

import numpy as np

from edge.config.models import DEFAULT_MODEL
from edge.config.scan import WHOLE_PHOTO
from edge.errors import PhotoError
from edge.vision.diagnosis import Diagnosis, Status
from edge.vision.heatmap import Heatmaps, find_peak
from edge.vision.model import Inference, Model
from edge.vision.model_file import ModelFile, load_model
from edge.vision.photo import Pixels, read_photo
from edge.vision.quality import find_quality_fault
from edge.vision.runtime import LOGITS, Outputs, Runtime
from edge.vision.scan import Scan, scan_frame
from edge.vision.verdict import Assessment, judge

PhotoInput = str | os.PathLike[str] | bytes | Pixels


class Diagnoser:
    """Diagnoses photos with one model: a bundled one by name, or a `.tflite` from `leafedge convert`.

    `threads` is the number of threads for one inference. Threads may share a Diagnoser, and then take turns.
    `runtime` is the model's network already loaded, as `edge.delegates` loads it for a Coral.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | ModelFile = DEFAULT_MODEL,
        *,
        threads: int = 1,
        runtime: Runtime | None = None,
    ) -> None:
        file = model if isinstance(model, ModelFile) else load_model(model)
        self.network = Model(file, threads=threads, runtime=runtime)
        self.card = self.network.card
        self.runtime = self.network.runtime

    def diagnose(self, photo: PhotoInput, *, source: str | None = None, scan: Scan | None = None) -> Diagnosis:
        """Diagnose a photo file, its bytes, or a `uint8` RGB array shaped (height, width, 3).

        `source` names the picture in the result, and defaults to the file's path. With `scan`, a frame of many
        leaves is covered with tiles. Raises `PhotoError` if the photo cannot be read.
        """
        if source is None and isinstance(photo, str | os.PathLike):
            source = os.fsencode(photo).decode(errors="replace")
        input_side = max(self.card.input_size)
        if scan:
            frame = _load_pixels(photo, at_least=scan.min_frame_side(input_side))
            return self._to_diagnosis(scan_frame(self.network, frame, scan), source)
        pixels = _load_pixels(photo, at_least=input_side)
        return self.conclude(self.network.look(pixels), pixels, source)

    def infer(self, photo: PhotoInput) -> Outputs:
        """Return the network's raw outputs for a photo, by name."""
        return self.network.look(_load_pixels(photo, at_least=max(self.card.input_size))).outputs

    def conclude(self, inference: Inference, pixels: Pixels, source: str | None = None) -> Diagnosis:
        """Build the diagnosis of a whole picture from its inference, and decline it if a check fails."""
        checks = self.card.checks
        verdict = judge(inference.outputs[LOGITS], self.card.task)
        reason = find_quality_fault(inference.quality, pixels.shape[0] * pixels.shape[1], checks)
        declined: Status | None = None
        if reason:
            declined = "poor_image"
        elif self.network.is_out_of_distribution(inference):
            declined = "no_leaf"
        elif verdict.confidence < checks.min_confidence:
            declined = "unsure"
        builder = self.network.heatmap_builder
        raw_heatmap = partial(builder.build, inference.outputs) if builder else None
        extent = builder.extent if builder else WHOLE_PHOTO
        return self._to_diagnosis(Assessment(verdict, declined, reason, raw_heatmap, extent), source)

    def _to_diagnosis(self, assessment: Assessment, source: str | None) -> Diagnosis:
        verdict = assessment.verdict
        raw_heatmap = assessment.raw_heatmap
        labels = self.card.task.labels
        status = assessment.declined or verdict.status
        return Diagnosis(
            source=source,
            model=self.card.name,
            crop=self.card.crop,
            status=status,
            labels=verdict.labels if status == "diseased" else [],
            confidence=verdict.confidence,
            scores=verdict.scores,
            suspect=labels[verdict.suspect],
            hotspot=find_peak(raw_heatmap(verdict.suspect), assessment.extent) if raw_heatmap else None,
            heatmaps=Heatmaps(labels, raw_heatmap) if raw_heatmap else {},
            heatmap_extent=assessment.extent,
            reason=assessment.reason,
            tiles=assessment.tiles,
        )


def _load_pixels(photo: PhotoInput, *, at_least: int) -> Pixels:
    if isinstance(photo, str | os.PathLike | bytes):
        return read_photo(photo, at_least=at_least)
    pixels = np.asarray(photo)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or pixels.size == 0:
        raise PhotoError(
            f"expected a path or a uint8 RGB array shaped (height, width, 3), not {pixels.dtype} {pixels.shape}"
        )
    return pixels
