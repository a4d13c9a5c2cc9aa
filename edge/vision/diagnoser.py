"""`Diagnoser`, the one way from a photo to a `Diagnosis`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Literal

from PIL import Image

from edge.config.models import DEFAULT_MODEL, Strictness
from edge.errors import ConfigError, PhotoError
from edge.system.parallel import count_cores
from edge.vision.batch import BatchItem, list_batch, map_batch, name_overlays
from edge.vision.diagnosis import Diagnosis
from edge.vision.heatmap import Grid, Heatmaps, find_peak
from edge.vision.model import Inference, Model
from edge.vision.model_file import ModelFile, load_model
from edge.vision.overlay import OVERLAY_SIDE, draw_overlay
from edge.vision.photo import PhotoInput, Pixels, describe_source, encode_jpeg, load_pixels
from edge.vision.runtime import Outputs, Runtime
from edge.vision.scan import Scan, assess_frame
from edge.vision.verdict import Assessment

ScanSetting = Scan | bool | Literal["auto"] | None


class Diagnoser:
    """Diagnoses photos with one model: a bundled one by name, or a `.tflite` from `leafedge convert`.

    `strictness` is `lenient`, `normal` or `strict`, and defaults to what the model was converted with.
    `threads` is the number of threads for one inference. Threads may share a Diagnoser, and then take turns.
    `runtime` is the model's network already loaded, as `edge.delegates` loads it for a Coral.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | ModelFile = DEFAULT_MODEL,
        *,
        strictness: Strictness | None = None,
        threads: int = 1,
        runtime: Runtime | None = None,
    ) -> None:
        self._file = model if isinstance(model, ModelFile) else load_model(model)
        self._has_given_runtime = runtime is not None
        self.model = Model(self._file, strictness=strictness, threads=threads, runtime=runtime)
        self.card = self.model.card
        self.runtime = self.model.runtime

    def diagnose(self, photo: PhotoInput, *, source: str | None = None, scan: ScanSetting = "auto") -> Diagnosis:
        """Diagnose a photo file, its bytes, a Pillow image, or a `uint8` RGB array shaped (height, width, 3).

        `source` names the picture in the result, and defaults to the file's path. A close-up is judged whole, and a
        frame of many leaves is scanned. `scan=False` judges every picture whole, and a `Scan` gives the leaves' size
        or a region. Raises `PhotoError` if the photo cannot be read.
        """
        scan = _parse_scan(scan)
        if source is None:
            source = describe_source(photo)
        if scan:
            assessment = assess_frame(self.model, lambda side: load_pixels(photo, at_least=side), scan)
            return self._to_diagnosis(assessment, source)
        pixels = load_pixels(photo, at_least=max(self.card.input_size))
        return self.build_diagnosis(self.model.infer(pixels), source)

    def diagnose_many(
        self,
        photos: PhotoInput | Iterable[PhotoInput],
        *,
        scan: ScanSetting = "auto",
        heatmaps: str | os.PathLike[str] | None = None,
        workers: int | None = None,
    ) -> Iterator[Diagnosis | PhotoError]:
        """Diagnose photos, and those in folders, on `workers` threads or else on every core.

        The results come in order, and the work is done as they are read, so memory stays flat. An unreadable photo
        gives its `PhotoError` in place of a result, and the rest go on. With `heatmaps`, each marked photo is saved
        in that folder, under the same subfolders.
        """
        scan = _parse_scan(scan)
        if workers is not None and not (isinstance(workers, int) and workers >= 1):
            raise ConfigError(f"workers must be a whole number, 1 or more, not {workers!r}")
        idle: SimpleQueue[Diagnoser] = SimpleQueue()
        idle.put(self)

        def diagnose_item(item: BatchItem) -> Diagnosis | PhotoError:
            if isinstance(item.photo, PhotoError):
                return item.photo
            try:
                diagnoser = idle.get_nowait()
            except Empty:  # Load the network again for this thread, unless it runs on a device of its own.
                diagnoser = self if self._has_given_runtime else Diagnoser(self._file, strictness=self.model.strictness)
            try:
                diagnosis = diagnoser.diagnose(item.photo, source=item.source, scan=scan)
                if heatmaps is not None:
                    _save_jpeg(_draw_marks(item.photo, diagnosis), Path(heatmaps, item.name), item.tag)
                return diagnosis
            except PhotoError as error:
                return error
            finally:
                idle.put(diagnoser)

        items = list_batch(photos)
        if heatmaps is not None:
            items = name_overlays(items, Path(heatmaps))
        return map_batch(diagnose_item, items, workers or count_cores())

    def mark(self, photo: PhotoInput, diagnosis: Diagnosis | None = None, *, scan: ScanSetting = "auto") -> Image.Image:
        """Return the upright photo, at most 800 pixels a side, with each disease that was found outlined.

        Give the photo's `diagnosis` if you have it already; otherwise it is diagnosed here, with `scan`.
        """
        return Image.fromarray(_draw_marks(photo, diagnosis or self.diagnose(photo, scan=scan)))

    def infer(self, photo: PhotoInput) -> Outputs:
        """Return the network's raw outputs for a photo, by name."""
        return self.model.infer(load_pixels(photo, at_least=max(self.card.input_size))).outputs

    def build_diagnosis(self, inference: Inference, source: str | None = None) -> Diagnosis:
        """Build the diagnosis of a whole picture from its inference."""
        return self._to_diagnosis(self.model.assess(inference), source)

    def _to_diagnosis(self, assessment: Assessment, source: str | None) -> Diagnosis:
        verdict = assessment.verdict
        raw_heatmap = assessment.raw_heatmap
        suspect = self.card.task.labels[verdict.suspect]
        heatmaps: Mapping[str, Grid] = Heatmaps(self.card, raw_heatmap) if raw_heatmap else {}
        hotspot = None
        if raw_heatmap and suspect in heatmaps:
            hotspot = find_peak(raw_heatmap(verdict.suspect), assessment.extent)
        status = assessment.declined or verdict.status
        return Diagnosis(
            source=source,
            model=self.card.name,
            crop=self.card.crop,
            status=status,
            labels=verdict.labels if status == "diseased" else [],
            confidence=verdict.confidence,
            scores=verdict.scores,
            suspect=suspect,
            hotspot=hotspot,
            heatmaps=heatmaps,
            heatmap_extent=assessment.extent,
            reason=assessment.reason,
            tiles=assessment.tiles,
            closer=assessment.closer,
        )


def _parse_scan(scan: ScanSetting) -> Scan | None:
    if scan is None or isinstance(scan, Scan):
        return scan
    if isinstance(scan, bool) or scan == "auto":
        return Scan.from_config(scan)
    raise ConfigError(f"scan must be 'auto', True, False or a Scan such as Scan(leaf_size=0.3), not {scan!r}")


def _draw_marks(photo: PhotoInput, diagnosis: Diagnosis) -> Pixels:
    return draw_overlay(load_pixels(photo, at_least=OVERLAY_SIDE // 2), diagnosis)


def _save_jpeg(pixels: Pixels, path: Path, comment: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_jpeg(pixels, comment=comment))
