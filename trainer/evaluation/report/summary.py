"""One or several models measured on the same photos, as `leafedge evaluate` prints them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from edge.errors import DataError, ModelError
from trainer.data.readers.layout import read_data
from trainer.evaluation.evaluate import Evaluation, evaluate, for_task, task_of
from trainer.evaluation.metrics import Difference, difference
from trainer.evaluation.report.tables import Table, headlines, label_table, side_by_side

_PARTS = {"test": "the test part of", "val": "the validation part of", "all": "all of"}


@dataclass(frozen=True)
class Summary:
    data: str
    part: str
    """`test` or `val` of a divided set, or `all`."""
    evaluations: Mapping[str, Evaluation]
    """By the name or path that each model was given as."""

    @property
    def first(self) -> Evaluation:
        return next(iter(self.evaluations.values()))

    @property
    def photos(self) -> str:
        return f"{len(self.first.photos)} photos, {_PARTS[self.part]} {self.data}"

    @cached_property
    def differences(self) -> list[Difference]:
        first, *others = (evaluation.tally for evaluation in self.evaluations.values())
        return [difference(first, other) for other in others]

    def comparison(self) -> list[Table]:
        return side_by_side({model: it.tally for model, it in self.evaluations.items()}, self.differences)

    def to_dict(self, figures: Sequence[Mapping[str, Any]] | None = None) -> dict[str, Any]:
        """The JSON form. `figures` holds fuller ones for each model than its tally's own."""
        figures = figures or [evaluation.tally.to_dict() for evaluation in self.evaluations.values()]
        models = [
            {"model": it.name, "given_as": model, "cautions": it.cautions, **own}
            for (model, it), own in zip(self.evaluations.items(), figures, strict=True)
        ]
        shared = {"data": self.data, "part": self.part, "unreadable": self.first.unreadable}
        if len(models) == 1:
            return models[0] | shared
        first, *others = self.evaluations
        differences = [
            {"model": model, "against": first, **it.to_dict()}
            for model, it in zip(others, self.differences, strict=True)
        ]
        return {**shared, "photos": len(self.first.photos), "models": models, "differences": differences}

    def __str__(self) -> str:
        cautions = [
            f"Note{f' on model {at}' * bool(self.differences)}: {caution}"
            for at, evaluation in enumerate(self.evaluations.values(), 1)
            for caution in evaluation.cautions
        ]
        if self.differences:
            title, tables = f"{len(self.evaluations)} models", self.comparison()
        else:
            tally = self.first.tally
            rows = [[name, f"{value} ({span})" if span else value] for name, value, span in headlines(tally)]
            said = ", ".join(f"{count} {status}" for status, count in tally.status_counts.items() if count)
            title, tables = self.first.name, [Table([], [*rows, ["Said", said]]), label_table(tally)]
        return "\n\n".join(["\n".join([f"{title} on {self.photos}", *cautions]), *map(str, tables)])


def summarise(
    models: Sequence[str], data: Path, *, labels: Sequence[str] | None = None, images: Path | None = None
) -> Summary:
    """Measure each model on the test part of `data`, else on its validation part, else on all of it."""
    if twice := [model for model in models if models.count(model) > 1]:
        raise ModelError(f"{twice[0]}: given twice; name each model once")
    tasks = {model: task_of(model) for model in models}
    known = list(dict.fromkeys(label for task in tasks.values() for label in task.labels))
    splits = read_data(data, labels=labels, images=images, known=known)
    part, photos = next(
        (part, it) for part, it in zip(_PARTS, (splits.test, splits.val, splits.train), strict=True) if it
    )
    for model, task in tasks.items():  # So that the last model's misfit does not wait for the others' work.
        for_task(photos, task, model)
    summary = Summary(str(data), part, {model: evaluate(model, photos) for model in models})
    if len({evaluation.photos.photos for evaluation in summary.evaluations.values()}) > 1:
        raise DataError(f"{data}: photos changed while the models were measured; run the command again")
    return summary
