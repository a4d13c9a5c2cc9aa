"""The result of `evaluate`: one or more models measured on the same photos, as numbers, JSON and text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from trainer.evaluation.measure import ModelEvaluation
from trainer.evaluation.metrics import PairedDifference, compare_tallies
from trainer.evaluation.outcomes import ShareChange, UntaughtCounts, compare_outcomes
from trainer.evaluation.report.outcome_tables import build_change_table, build_outcome_table, build_untaught_tables
from trainer.evaluation.report.tables import (
    build_comparison_tables,
    build_label_table,
    build_localisation_tables,
    build_summary_table,
)
from trainer.html.table import ReportTable

EvaluatedPart = Literal["test", "val", "all"]
_PART_PHRASES = {"test": "the test part of", "val": "the validation part of", "all": "all of"}


@dataclass(frozen=True)
class EvaluationResult:
    """What `evaluate` measured. It prints as `leafedge evaluate` does.

    The headline metrics are those of the first model, which is the one that any others are compared with.
    """

    data: str
    part: EvaluatedPart
    models: Mapping[str, ModelEvaluation]
    """Each model's evaluation, by the name or path that the model was given as."""
    report: Path | None = None
    """The `report.html` that was written, if one was asked for."""

    @property
    def first(self) -> ModelEvaluation:
        return next(iter(self.models.values()))

    @property
    def right(self) -> float:
        """The share of all photos that were answered rightly. With `wrong` and `declined`, it adds up to 1."""
        return self.first.right

    @property
    def wrong(self) -> float:
        return self.first.wrong

    @property
    def diseased_called_healthy(self) -> float:
        """A part of `wrong`, and also a share of all photos."""
        return self.first.diseased_called_healthy

    @property
    def declined(self) -> float:
        return self.first.declined

    @property
    def untaught(self) -> dict[str, UntaughtCounts]:
        """What was said about the photos of each label that the model lacks."""
        return self.first.outcomes.untaught

    @property
    def accuracy(self) -> float:
        """The share of photos whose top score is right or, for a multi-label model, the share of labels."""
        return self.first.accuracy

    @property
    def exact_match(self) -> float:
        return self.first.tally.exact_matches.share

    @property
    def micro_f1(self) -> float | None:
        return self.first.tally.headlines["micro_f1"]

    @property
    def macro_f1(self) -> float | None:
        """The mean F1 of the model's labels that have photos, or None if none has."""
        return self.first.tally.headlines["macro_f1"]

    @property
    def photos(self) -> int:
        """The number of photos that were measured."""
        return len(self.first.photos)

    @property
    def unreadable(self) -> tuple[str, ...]:
        """A message for each photo that was left out."""
        return self.first.unreadable

    @cached_property
    def differences(self) -> list[PairedDifference]:
        """How each model after the first did against the first."""
        first, *others = self.models.values()
        return [compare_tallies(first.tally, other.tally) for other in others]

    @cached_property
    def outcome_changes(self) -> list[dict[str, ShareChange]]:
        """For each model after the first, how its right, wrong and declined shares differ from the first's."""
        first, *others = self.models.values()
        return [compare_outcomes(first.outcomes, other.outcomes) for other in others]

    def describe_photos(self) -> str:
        return f"{self.photos} photos, {_PART_PHRASES[self.part]} {self.data}"

    def build_comparison(self) -> list[ReportTable]:
        tallies = {model: evaluation.tally for model, evaluation in self.models.items()}
        outcomes = [evaluation.outcomes for evaluation in self.models.values()]
        return [
            ReportTable(
                ["Model", "Measured"],
                [
                    [f"{number}. {model}", evaluation.describe_checks()]
                    for number, (model, evaluation) in enumerate(self.models.items(), 1)
                ],
            ),
            build_outcome_table(outcomes, [f"Model {number}" for number in range(1, len(outcomes) + 1)]),
            build_change_table(self.outcome_changes),
            *build_untaught_tables(outcomes),
            *build_comparison_tables(tallies, self.differences),
            *build_localisation_tables([evaluation.localisation for evaluation in self.models.values()]),
        ]

    def to_dict(self, metrics: Sequence[Mapping[str, Any]] | None = None) -> dict[str, Any]:
        """Return what `--json` prints. A report passes its fuller `metrics` for each model."""
        metrics = metrics or [evaluation.tally.to_dict() for evaluation in self.models.values()]
        models = [
            {
                "model": evaluation.name,
                "given_as": model,
                "cautions": evaluation.cautions,
                "strictness": evaluation.strictness,
                **evaluation.outcomes.to_dict(),
                **model_metrics,
                "heatmaps": evaluation.localisation.to_dict() if evaluation.localisation else None,
            }
            for (model, evaluation), model_metrics in zip(self.models.items(), metrics, strict=True)
        ]
        shared = {"data": self.data, "part": self.part, "unreadable": self.unreadable}
        if len(models) == 1:
            return models[0] | shared
        first, *others = self.models
        differences = [
            {"model": model, "against": first, **_describe_changes(changes), **difference.to_dict()}
            for model, changes, difference in zip(others, self.outcome_changes, self.differences, strict=True)
        ]
        return {**shared, "photos": self.photos, "models": models, "differences": differences}

    def __str__(self) -> str:
        if len(self.models) == 1:
            title = self.first.name
            notes = [f"Note: {caution}" for caution in self.first.cautions]
            tables = [
                build_outcome_table([self.first.outcomes], [self.first.describe_checks()]),
                *build_untaught_tables([self.first.outcomes]),
                build_summary_table(self.first.tally),
                build_label_table(self.first.tally),
                *build_localisation_tables([self.first.localisation]),
            ]
        else:
            title = f"{len(self.models)} models"
            notes = [
                f"Note on model {number}: {caution}"
                for number, evaluation in enumerate(self.models.values(), 1)
                for caution in evaluation.cautions
            ]
            tables = self.build_comparison()
        heading = "\n".join([f"{title} on {self.describe_photos()}", *notes])
        return "\n\n".join([heading, *map(str, tables)])


def _describe_changes(changes: Mapping[str, ShareChange]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, change in changes.items():
        figures |= {name: change.change, f"{name}_interval": change.interval, f"{name}_p_value": change.p_value}
    return figures
