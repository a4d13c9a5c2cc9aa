"""A model's most confident mistakes, each with the heat map of the label that it got wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from edge.vision.overlay import draw_heatmaps
from edge.vision.photo import Pixels, read_photo
from edge.vision.resize import shrink
from trainer.evaluation.localisation import PlacedHeatmap
from trainer.evaluation.measure import ModelEvaluation
from trainer.html.page import PHOTO_SIDE_PIXELS

MAX_MISTAKES_PER_KIND = 12
MistakeKind = Literal["missed", "false_alarm", "untaught"]


@dataclass(frozen=True, eq=False)
class Mistake:
    """One label that was missed or wrongly found on one photo, or that was given to an untaught one.

    All fields but `picture` go into `report.json`.
    """

    kind: MistakeKind
    source: str
    label: str
    score: float | None
    status: str
    truth: list[str]
    said: list[str]
    marked: bool
    """Whether the picture has an outline. It has none if there is no heat map, or no evidence for the label in it."""
    picture: Pixels

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "picture"}


def find_worst_mistakes(evaluation: ModelEvaluation, sources: Sequence[str]) -> list[Mistake]:
    """Return the most confident mistakes of each kind in turn. `sources` names each of the evaluation's photos."""
    tally = evaluation.tally
    paths = evaluation.photos.photos
    labels = np.array(tally.task.labels)
    ranked = _rank_mistakes(evaluation)
    heatmaps = _compute_heatmaps(evaluation, [(row, column) for _, row, column in ranked if row not in tally.unscored])
    mistakes = []
    for kind, row, column in ranked:
        picture = shrink(read_photo(paths[row], at_least=PHOTO_SIDE_PIXELS), PHOTO_SIDE_PIXELS)
        heatmap = heatmaps.get((row, column))
        if heatmap is not None:
            picture = draw_heatmaps(picture, {"": heatmap.grid}, heatmap.extent)
        mistakes.append(
            Mistake(
                kind=kind,
                source=sources[row],
                label=tally.task.labels[column],
                score=None if row in tally.unscored else float(tally.scores[row, column]),
                status=tally.statuses[row],
                truth=[*labels[tally.truth[row]].tolist(), *evaluation.outcomes.rows[row].truth.untaught],
                said=labels[tally.found[row]].tolist(),
                marked=heatmap is not None,
                picture=picture,
            )
        )
    return mistakes


def _compute_heatmaps(
    evaluation: ModelEvaluation, cells: Sequence[tuple[int, int]]
) -> dict[tuple[int, int], PlacedHeatmap]:
    """Return the heat map for each photo's row and label's column, leaving out those with nothing to outline."""
    if not cells:
        return {}
    paths = [evaluation.photos.photos[row] for row, _ in cells]
    heatmaps = evaluation.compute_heatmaps(paths, [column for _, column in cells])
    return {cell: heatmap for cell, heatmap in zip(cells, heatmaps, strict=True) if heatmap and heatmap.grid.any()}


def _rank_mistakes(evaluation: ModelEvaluation) -> list[tuple[MistakeKind, int, int]]:
    """Return the kind, row and column of the most confident mistakes. A photo appears at most once in each kind."""
    tally = evaluation.tally
    wrong = tally.truth != tally.found
    is_disease = np.isin(np.arange(wrong.shape[1]), tally.task.diseases)
    # A wrong disease makes `healthy` wrong too, so a healthy label counts only on a photo with no wrong disease.
    has_wrong_disease = (wrong & is_disease).any(axis=1, keepdims=True)
    wrong &= is_disease | ~has_wrong_disease
    is_untaught = np.isin(np.arange(len(wrong)), tally.untaught)[:, None]
    answered_wrongly = evaluation.outcomes.select("wrong")[:, None]
    error = np.abs(tally.scores - tally.truth)
    error[list(tally.unscored)] = 0  # Declining is the mildest way to be wrong.
    # The mistakes that a farmer would hear come before those that were declined, and a wrong "healthy" comes first.
    error += answered_wrongly
    error += evaluation.outcomes.select("diseased_called_healthy")[:, None]
    # An untaught photo is shown with a label that it was given or, if it got none, with the one that came nearest.
    has_label = tally.found.any(axis=1, keepdims=True)
    kinds: dict[MistakeKind, NDArray[np.bool_]] = {
        "missed": wrong & tally.truth & ~is_untaught,
        "false_alarm": wrong & tally.found & ~is_untaught,
        "untaught": (tally.found | ~has_label) & is_untaught & answered_wrongly,
    }
    ranked = []
    for kind, cells in kinds.items():
        severity = np.where(cells, error, -1)
        rows = np.argsort(-severity.max(axis=1), kind="stable")[:MAX_MISTAKES_PER_KIND].tolist()
        ranked += [(kind, row, int(severity[row].argmax())) for row in rows if cells[row].any()]
    return ranked
