"""What an int8 file may lose against its float model."""

from dataclasses import dataclass

from trainer.metrics import Count, Tally

SLACK = 2
"""Photos that may always be lost: on a small validation set, one or two near a boundary fall either way."""


@dataclass(frozen=True)
class Budget:
    overall: float = 0.01
    recall: float = 0.05
    """For any one label."""
    disagreement: float = 0.05
    """Over the training and validation photos together, which are too many for luck."""


@dataclass(frozen=True)
class Comparison:
    """The float model and the int8 file on the same photos."""

    before: Tally
    after: Tally

    @property
    def agreement(self) -> Count:
        return Tally(self.before.task, self.before.found, self.after.found, self.after.scores).overall

    def recall_losses(self) -> list[tuple[str, Count, Count]]:
        """The labels whose recall fell, with it before and after, worst first."""
        after = self.after.recalls
        fallen = [
            (label, was, after[label]) for label, was in self.before.recalls.items() if was.right > after[label].right
        ]
        return sorted(fallen, key=lambda row: row[2].share - row[1].share)


def failures(validation: Comparison, agreement: Count, budget: Budget) -> list[str]:
    found = []
    before, after = validation.before.overall, validation.after.overall
    if _over(before, after, budget.overall):
        found.append(f"accuracy fell from {before} to {after}; the budget is {_points(budget.overall)}")
    for label, before, after in validation.recall_losses():
        if _over(before, after, budget.recall):
            found.append(f"recall of {label} fell from {before} to {after}; the budget is {_points(budget.recall)}")
    if _over(Count(agreement.total, agreement.total), agreement, budget.disagreement):
        found.append(f"only {agreement} of answers match the float model's; {1 - budget.disagreement:.0%} must")
    return found


def _over(before: Count, after: Count, share: float) -> bool:
    return before.right - after.right > max(SLACK, share * before.total + 1e-9)


def _points(share: float) -> str:
    return f"{share * 100:g} point{'s' * (share != 0.01)}"
