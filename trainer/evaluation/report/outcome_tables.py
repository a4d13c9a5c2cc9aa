"""The tables of what a device would say, which the terminal and the page share. They need no [train] extra."""

from collections.abc import Mapping, Sequence

from trainer.evaluation.metrics import Proportion
from trainer.evaluation.outcomes import Outcomes, ShareChange
from trainer.evaluation.report.tables import format_cell, format_p_value
from trainer.html.table import ReportTable

SHARE_TITLES = {
    "right": "Right",
    "wrong": "Wrong",
    "diseased_called_healthy": "Diseased called healthy",
    "declined": "Declined",
}
_WRONG_TITLES = {
    "diseased_called_healthy": "diseased called healthy",
    "healthy_called_diseased": "healthy called diseased",
    "wrong_disease": "wrong disease named",
    "incomplete": "only some diseases named",
    "background_answered": "answered with no leaf in view",
}
_INDENT = "  "


def build_outcome_table(models: Sequence[Outcomes], header: Sequence[str]) -> ReportTable:
    """Return the right, wrong and declined shares with their parts. Each model has a column, named in `header`."""

    def build_share_row(title: str, name: str) -> list[object]:
        return [title, *(outcomes.shares[name] for outcomes in models)]

    def build_part_row(title: str, counts: Sequence[int]) -> list[object]:
        return [_INDENT + title, *(_format_count(count, len(models[0].rows)) for count in counts)]

    rows = [build_share_row("Right", "right"), build_share_row("Wrong", "wrong")]
    for kind, title in _WRONG_TITLES.items():
        counts = [outcomes.wrong_counts[kind] for outcomes in models]
        if kind in SHARE_TITLES:
            rows.append(build_share_row(_INDENT + title, kind))
        elif any(counts):
            rows.append(build_part_row(title, counts))
    rows.append(build_share_row("Declined", "declined"))
    declined = [outcomes.declined_counts for outcomes in models]
    for status, reason in dict.fromkeys(key for by_cause in declined for key in by_cause):
        title = f"{status}: {reason}" if reason else status
        rows.append(build_part_row(title, [by_cause.get((status, reason), 0) for by_cause in declined]))
    if any(outcomes.untaught for outcomes in models):
        rows.append(build_part_row("of all these, rightly (untaught)", [model.rightly_declined for model in models]))
    return ReportTable(["Answers", *header], rows, "Shares are of all photos. Brackets hold counts and 95% intervals.")


def build_untaught_tables(models: Sequence[Outcomes]) -> list[ReportTable]:
    """Return a table with a row for each label that a model lacks, or no table if the models lack none."""
    has_incomplete = any(counts.incomplete for outcomes in models for counts in outcomes.untaught.values())
    header = ["Untaught label", "Photos", "Declined", "Called healthy", "Given another's name"]
    if has_incomplete:
        header.append("Only its other diseases named")
    rows = []
    for number, outcomes in enumerate(models, 1):
        for label, counts in outcomes.untaught.items():
            parts = [counts.declined, counts.called_healthy, counts.given_another_name, counts.incomplete]
            title = f"{label} (model {number})" if len(models) > 1 else label
            rows.append([title, counts.photos, *(_format_count(part, counts.photos) for part in parts)][: len(header)])
    caption = "The model lacks these labels, so declining is the right outcome. Shares are of each label's photos."
    return [ReportTable(header, rows, caption)] if rows else []


def build_change_table(changes: Sequence[Mapping[str, ShareChange]]) -> ReportTable:
    """Return how each share changes from the first model to each of the others."""
    rows = [[title, *(_format_change(name, model[name]) for model in changes)] for name, title in SHARE_TITLES.items()]
    header = ["Change in answers", *(f"{number} minus 1" for number in range(2, len(changes) + 2))]
    return ReportTable(header, rows, "A change is within chance unless p, from an exact sign test, is below 0.05.")


def _format_count(count: int, total: int) -> str:
    return f"{Proportion(count, total).share:.1%} ({count})"


def _format_change(name: str, change: ShareChange) -> str:
    return f"{format_cell(name, change.change, change.interval, signed=True)}, p {format_p_value(change.p_value)}"
