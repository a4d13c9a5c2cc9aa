"""Photo in, Diagnosis out."""

import os
from functools import partial

import numpy as np

from edge.errors import PhotoError
from edge.vision.diagnosis import WHOLE_PHOTO, Diagnosis, Status
from edge.vision.heatmap import Heatmaps, find_peak
from edge.vision.model import Inference, Model
from edge.vision.model_file import DEFAULT_MODEL, ModelFile, load_model
from edge.vision.photo import Pixels, read_photo
from edge.vision.quality import find_quality_fault
from edge.vision.runtime import LOGITS, Outputs, Runtime
from edge.vision.scan import Scan, scan_frame
from edge.vision.verdict import Finding, judge

Photo = str | os.PathLike[str] | bytes | Pixels


class Diagnoser:
    """Diagnoses photos with one model: a bundled one by name, or a `.tflite` from `leafedge convert`.

    Threads may share one, and then take turns; give each its own to use several cores. `runtime` is the model's
    network already loaded, as `edge.delegates` loads it for a Coral.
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
        self.card, self.runtime = self.network.card, self.network.runtime

    def diagnose(self, photo: Photo, *, source: str | None = None, scan: Scan | None = None) -> Diagnosis:
        """Diagnose a photo file, its bytes, or a `uint8` RGB array shaped (height, width, 3).

        `source` names the picture in the result, and defaults to the file's path. With `scan`, a frame of many
        leaves is covered with tiles. Raises `PhotoError` if the photo cannot be read.
        """
        if source is None and isinstance(photo, str | os.PathLike):
            source = os.fsencode(photo).decode(errors="replace")
        side = max(self.card.input_size)
        if scan:
            return self._worded(scan_frame(self.network, _pixels(photo, scan.pixels_needed(side)), scan), source)
        pixels = _pixels(photo, side)
        return self.conclude(self.network.look(pixels), pixels, source)

    def infer(self, photo: Photo) -> Outputs:
        """The network's raw outputs for a photo, by name."""
        return self.network.look(_pixels(photo, max(self.card.input_size))).outputs

    def conclude(self, look: Inference, pixels: Pixels, source: str | None = None) -> Diagnosis:
        """From the network's look at a whole picture to its diagnosis."""
        checks, mapper = self.card.checks, self.network.mapper
        verdict = judge(look.outputs[LOGITS], self.card.task)
        reason = find_quality_fault(look.quality, pixels.shape[0] * pixels.shape[1], checks)
        declined: Status | None = None
        if reason:
            declined = "poor_image"
        elif self.network.is_strange(look):
            declined = "no_leaf"
        elif verdict.confidence < checks.least_confidence:
            declined = "unsure"
        evidence = partial(mapper.evidence, look.outputs) if mapper else None
        extent = mapper.extent if mapper else WHOLE_PHOTO
        return self._worded(Finding(verdict, declined, reason, evidence, extent), source)

    def _worded(self, finding: Finding, source: str | None) -> Diagnosis:
        verdict, evidence, labels = finding.verdict, finding.evidence, self.card.task.labels
        status = finding.declined or verdict.status
        return Diagnosis(
            source=source,
            model=self.card.name,
            crop=self.card.crop,
            status=status,
            labels=verdict.labels if status == "diseased" else [],
            confidence=verdict.confidence,
            scores=verdict.scores,
            suspect=labels[verdict.suspect],
            hotspot=find_peak(evidence(verdict.suspect), finding.extent) if evidence else None,
            heatmaps=Heatmaps(labels, evidence) if evidence else {},
            heatmap_extent=finding.extent,
            reason=finding.reason,
            tiles=finding.tiles,
        )


def _pixels(photo: Photo, at_least: int) -> Pixels:
    if isinstance(photo, str | os.PathLike | bytes):
        return read_photo(photo, at_least=at_least)
    pixels = np.asarray(photo)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or pixels.size == 0:
        raise PhotoError(
            f"expected a path or a uint8 RGB array shaped (height, width, 3), not {pixels.dtype} {pixels.shape}"
        )
    return pixels
