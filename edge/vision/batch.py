"""Diagnosing many photos on every core, in order and in flat memory."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from edge.errors import PhotoError
from edge.system.parallel import cores, prefetch_map
from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import Diagnosis
from edge.vision.model_file import ModelFile
from edge.vision.overlay import OVERLAY_SIDE, draw_overlay
from edge.vision.photo import encode_jpeg, find_photos, read_photo
from edge.vision.scan import Scan

_OVERLAY_SUFFIX = ".heatmap.jpg"
_Item = TypeVar("_Item")


def diagnose_paths(
    model: ModelFile,
    paths: Iterable[Path],
    *,
    threads: int | None = None,
    heatmaps: Path | None = None,
    scan: Scan | None = None,
) -> Iterator[Diagnosis | PhotoError]:
    """Diagnose photos and folders of them. An unreadable photo gives its error, and the rest go on.

    With `heatmaps`, each photo's overlay is saved there, under the same subfolders.
    """

    def diagnose(diagnoser: Diagnoser, job: tuple[Path, Path]) -> Diagnosis:
        photo, name = job
        if photo.is_dir():
            raise PhotoError(f"{photo}: no photos in this folder")
        diagnosis = diagnoser.diagnose(photo, scan=scan)
        if heatmaps:
            overlay = draw_overlay(read_photo(photo, at_least=OVERLAY_SIDE // 2), diagnosis)
            (heatmaps / name).parent.mkdir(parents=True, exist_ok=True)
            (heatmaps / name).write_bytes(encode_jpeg(overlay))
        return diagnosis

    jobs = chain.from_iterable(map(_photos_in, paths))
    return _on_every_core(diagnose, model, _with_free_names(jobs) if heatmaps else jobs, threads)


def _on_every_core(
    job: Callable[[Diagnoser, _Item], Diagnosis],
    model: ModelFile,
    items: Iterator[_Item],
    threads: int | None,
) -> Iterator[Diagnosis | PhotoError]:
    # The first is made here, so that a bad model fails before any thread starts.
    spare, local = [Diagnoser(model)], threading.local()
    making = threading.Lock()

    def attempt(item: _Item) -> Diagnosis | PhotoError:
        if not hasattr(local, "diagnoser"):
            with making:
                local.diagnoser = spare.pop() if spare else Diagnoser(model)
        try:
            return job(local.diagnoser, item)
        except PhotoError as error:
            return error

    workers, first = threads or cores(), list(islice(items, 64))
    if workers == 1 or len(first) == 1:
        return map(attempt, chain(first, items))
    return prefetch_map(attempt, chain(first, items), workers=workers, chunk=max(1, len(first) // 8))


def _photos_in(path: Path) -> Iterator[tuple[Path, Path]]:
    """Each photo with its name below `path`. A folder without any stands for itself, to be reported."""
    found = False
    if os.path.isdir(path):  # noqa: PTH112 (pathlib's raises on a name that is too long)
        for photo in find_photos(path):
            if not photo.name.endswith(_OVERLAY_SUFFIX):
                found = True
                yield photo, photo.relative_to(path)
    if not found:
        yield path, Path(path.name or "folder")


def _with_free_names(jobs: Iterable[tuple[Path, Path]]) -> Iterator[tuple[Path, Path]]:
    """Names for the overlays, numbered where two photos, such as `a.jpg` and `a.png`, would share one."""
    uses: dict[str, int] = {}
    for photo, name in jobs:
        key = str(name.with_suffix("")).casefold()
        uses[key] = count = uses.get(key, 0) + 1
        yield photo, name.with_name(name.stem + (f".{count}" if count > 1 else "") + _OVERLAY_SUFFIX)
