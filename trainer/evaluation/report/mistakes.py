"""A model's worst mistakes, each with the heat map of the label that it got wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from edge.vision.overlay import paint
from edge.vision.photo import Pixels, read_photo
from edge.vision.resize import shrink
from trainer.evaluation.evaluate import Evaluation
from trainer.evaluation.metrics import Tally
from trainer.evaluation.report.page import PHOTO_SIDE

MOST = 12
"""Of each kind."""
Kind = Literal["missed", "false_alarm"]


@dataclass(frozen=True, eq=False)
class Mistake:
    kind: Kind
    source: str
    label: str
    score: float | None
    status: str
    truth: list[str]
    said: list[str]
    marked: bool
    """False if there was no heat map to paint, or no place in it spoke for the label."""
    picture: Pixels

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "picture"}


def worst_mistakes(evaluation: Evaluation, sources: Sequence[str]) -> list[Mistake]:
    """`sources` names the evaluation's photos."""
    tally, paths = evaluation.tally, evaluation.photos.photos
    worst, labels = _worst(tally), np.array(tally.task.labels)
    scored = [(row, label) for _, row, label in worst if row not in tally.unscored]
    maps = evaluation.heatmaps([paths[row] for row, _ in scored], [at for _, at in scored]) if scored else []
    heatmaps = dict(zip(scored, maps, strict=True))
    mistakes = []
    for kind, row, label in worst:
        pixels = shrink(read_photo(paths[row], at_least=PHOTO_SIDE), PHOTO_SIDE)
        heatmap = heatmaps.get((row, label))
        marked = heatmap is not None and bool(heatmap.any())
        mistakes.append(
            Mistake(
                kind=kind,
                source=sources[row],
                label=tally.task.labels[label],
                score=None if row in tally.unscored else float(tally.scores[row, label]),
                status=tally.statuses[row],
                truth=labels[tally.truth[row]].tolist(),
                said=labels[tally.found[row]].tolist(),
                marked=marked,
                picture=pixels
                if heatmap is None or not marked
                else paint(pixels, {"": heatmap}, evaluation.heatmap_extent),
            )
        )
    return mistakes


def _worst(tally: Tally) -> list[tuple[Kind, int, int]]:
    """The row and label of the surest mistakes; a photo comes at most once in each kind."""
    wrong = tally.truth != tally.found
    disease = np.isin(np.arange(wrong.shape[1]), tally.task.diseases)
    # A wrong `healthy` is the echo of a wrong disease, unless one healthy label was taken for another.
    wrong &= disease | ~(wrong & disease).any(axis=1, keepdims=True)
    error = np.abs(tally.scores - tally.truth)
    error[list(tally.unscored)] = 0  # Declining is the mildest way to be wrong.
    kinds: dict[Kind, NDArray[np.bool_]] = {"missed": tally.truth, "false_alarm": tally.found}
    worst = []
    for kind, among in kinds.items():
        ranked = np.where(wrong & among, error, -1)
        rows = np.argsort(-ranked.max(axis=1), kind="stable")[:MOST].tolist()
        worst += [(kind, row, int(ranked[row].argmax())) for row in rows if ranked[row].max() >= 0]
    return worst
