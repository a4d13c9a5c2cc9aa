"""Writing the report of an evaluation, or of a run that has just been trained."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from trainer.evaluation.evaluate import evaluate_network
from trainer.evaluation.report.figures import Figures, full_figures
from trainer.evaluation.report.mistakes import worst_mistakes
from trainer.evaluation.report.page import Page, Section
from trainer.evaluation.report.sections import comparison_section, model_sections
from trainer.evaluation.report.summary import Summary
from trainer.run import Run, Settings
from trainer.training.checkpoint import best_epoch

if TYPE_CHECKING:  # The report of a model file does not wait for TensorFlow to start.
    from trainer.backend import keras

_VALIDATION = (
    "These validation photos also chose the checkpoint, the temperature and any thresholds, so the figures "
    "flatter the run. For fair ones, evaluate it on test photos."
)


def write_run_report(run: Run, model: "keras.Model | None" = None) -> Path:
    """Report on a finished run's validation photos, in its folder. `model` saves loading it again."""
    evaluation = replace(evaluate_network(run, run.photos("val"), model), cautions=(_VALIDATION,))
    name = run.folder.resolve().name
    sources = [photo.source for photo in run.kept("val")]
    return write_report(Summary(f"the run {name}", "val", {name: evaluation}), run.folder, sources=sources)


def write_report(summary: Summary, folder: Path, *, sources: Sequence[str] | None = None) -> Path:
    """Write `report.html`, which is returned, and `report.json`. `sources` names photos that are copies."""
    sources = sources or [os.fsencode(photo).decode(errors="replace") for photo in summary.first.photos.photos]
    several = len(summary.evaluations) > 1
    figures: list[Figures] = []
    sections: list[Section] = []
    for number, evaluation in enumerate(summary.evaluations.values(), 1):
        mistakes = worst_mistakes(evaluation, sources)
        own = full_figures(evaluation.tally) | {
            "thresholds": evaluation.tally.task.thresholds,
            "mistakes": [mistake.to_dict() for mistake in mistakes],
            "training": _training(evaluation.settings) if evaluation.settings else None,
        }
        figures.append(own)
        for section in model_sections(evaluation, own, mistakes):
            sections.append(replace(section, title=f"Model {number}: {section.title.lower()}") if several else section)
    if several:
        title, sections = (
            f"{len(figures)} models side by side",
            [comparison_section(summary, figures), *sections],
        )
    else:
        (title,) = summary.evaluations
    return Page(title, f"Measured on {summary.photos}", sections).write(folder, summary.to_dict(figures))


def _training(settings: Settings) -> Figures:
    return {
        "recipe": msgspec.to_builtins(settings.recipe),
        "versions": settings.versions,
        "temperature": settings.task.temperature,
        "best_epoch": best_epoch(settings.history) + 1,
        "history": msgspec.to_builtins(settings.history),
    }
