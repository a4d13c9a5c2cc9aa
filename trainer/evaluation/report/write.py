"""Writes the report of an evaluation, or of a run that has just been trained."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from trainer.evaluation.measure import evaluate_network
from trainer.evaluation.report.full_metrics import Metrics, compute_full_metrics
from trainer.evaluation.report.mistakes import find_worst_mistakes
from trainer.evaluation.report.sections import build_comparison_section, build_model_sections
from trainer.evaluation.result import EvaluationResult
from trainer.evaluation.truth import align_labels
from trainer.html.page import Page, Section
from trainer.run import Run, RunSettings, find_kept_epoch

if TYPE_CHECKING:  # The report of a model file should not wait for TensorFlow to start.
    from trainer.backend import keras

_VALIDATION_CAUTION = (
    "These validation photos also chose the checkpoint, the temperature and any thresholds, so the figures "
    "flatter the run. For fair ones, evaluate it on test photos."
)


def write_run_report(run: Run, model: "keras.Model") -> Path:
    """Write a report on a finished run's validation photos into its folder. `model` is the run's network."""
    name = run.folder.resolve().name
    evaluation = evaluate_network(run, align_labels(run.read_photos("val"), run.read_settings().task, name), model)
    evaluation = replace(evaluation, cautions=(_VALIDATION_CAUTION, *evaluation.cautions))
    sources = [record.source for record in run.read_photo_records("val")]
    return write_report(EvaluationResult(f"the run {name}", "val", {name: evaluation}), run.folder, sources=sources)


def write_report(result: EvaluationResult, folder: Path, *, sources: Sequence[str] | None = None) -> Path:
    """Write `report.html` and `report.json`, and return the path of the first.

    If the photos are copies, `sources` gives the paths of their originals, for the report to name instead.
    """
    sources = sources or [os.fsencode(photo).decode(errors="replace") for photo in result.first.photos.photos]
    several = len(result.models) > 1
    all_metrics: list[Metrics] = []
    sections: list[Section] = []
    for number, evaluation in enumerate(result.models.values(), 1):
        mistakes = find_worst_mistakes(evaluation, sources)
        metrics = compute_full_metrics(evaluation.tally) | {
            "thresholds": evaluation.tally.task.thresholds,
            "mistakes": [mistake.to_dict() for mistake in mistakes],
            "training": _describe_training(evaluation.settings) if evaluation.settings else None,
        }
        all_metrics.append(metrics)
        for section in build_model_sections(evaluation, metrics, mistakes):
            sections.append(replace(section, title=f"Model {number}: {section.title.lower()}") if several else section)
    if several:
        title = f"{len(result.models)} models side by side"
        sections.insert(0, build_comparison_section(result, all_metrics))
    else:
        (title,) = result.models
    return Page(title, f"Measured on {result.describe_photos()}", sections).write(folder, result.to_dict(all_metrics))


def _describe_training(settings: RunSettings) -> Metrics:
    return {
        "recipe": msgspec.to_builtins(settings.recipe),
        "versions": settings.versions,
        "temperature": settings.task.temperature,
        "best_epoch": find_kept_epoch(settings.history, settings.recipe) + 1,
        "history": msgspec.to_builtins(settings.history),
    }
