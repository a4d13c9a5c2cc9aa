"""What a conversion found, for people and for scripts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from converter.edgetpu import Compiled
from converter.verify import Comparison, Verification
from edge.vision.card import ModelCard


@dataclass(frozen=True)
class ConversionReport:
    file: Path | None
    """None if the model was refused."""
    card: ModelCard
    size: int
    compressed_size: int
    heatmaps: bool
    fine_tuned: bool
    verification: Verification
    test: Comparison | None
    edgetpu: Compiled | None
    failures: list[str]
    worst_layers: list[str]
    advice: list[str]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        verified = self.verification
        return {
            "schema": 1,
            "written": self.file is not None,
            "file": self.file and str(self.file),
            "card": msgspec.to_builtins(self.card),
            "bytes": self.size,
            "compressed_bytes": self.compressed_size,
            "milliseconds": verified.milliseconds,
            "heatmaps": self.heatmaps,
            "fine_tuned": self.fine_tuned,
            "xnnpack": msgspec.to_builtins(verified.coverage),
            "edgetpu": self.edgetpu and {"mapped": self.edgetpu.mapped, "unmapped": self.edgetpu.unmapped},
            "validation": _compared(verified.validation),
            "test": self.test and _compared(self.test),
            "agreement": verified.agreement.to_dict(),
            "declined": verified.declined.to_dict(),
            "failures": self.failures,
            "worst_labels": self._worst_labels(),
            "worst_layers": self.worst_layers,
            "advice": self.advice,
            "notes": self.notes,
        }

    def __str__(self) -> str:
        verified, card = self.verification, self.card
        before, after = verified.validation.before, verified.validation.after
        measure = "accuracy per label" if card.task.multi_label else "accuracy"
        rows = [("", "float", "int8"), (f"Validation {measure}", str(before.overall), str(after.overall))]
        rows += [(f"  recall of {label}", str(was), str(after.recalls[label])) for label, was in before.recalls.items()]
        if self.test:
            rows.append((f"Test {measure}", str(self.test.before.overall), str(self.test.after.overall)))
        coverage = verified.coverage
        facts = {
            "Same answer as float": f"{verified.agreement} on training and validation photos",
            "Declined": verified.declined.total and f"{verified.declined} of validation photos",
            "Pruned": card.pruned and f"{card.pruned:.0%} of the multiply-adds",
            "Size": f"{self.size / 1000:,.0f} KB ({self.compressed_size / 1000:,.0f} KB compressed)",
            "Time": f"{verified.milliseconds:.2f} ms on one thread of this machine",
            "XNNPACK": f"{coverage.operators - len(coverage.left_out)} of {coverage.operators} operators, "
            f"in {coverage.partitions} partition{'s' * (coverage.partitions != 1)}",
            "Edge TPU": self.edgetpu
            and f"{self.edgetpu.mapped} operators, {sum(self.edgetpu.unmapped.values())} left on the CPU",
        }
        first, second = (max(len(row[column]) for row in rows) + 2 for column in (0, 1))
        first = max(first, *(len(name) + 2 for name in facts))
        lines = [f"{name:{first}}{was:{second}}{now}" for name, was, now in rows]
        lines += [f"{name:{first}}{value}" for name, value in facts.items() if value]
        lines += [
            "Brackets hold the count and its 95% interval.",
            *(f"Note: {note}" for note in self.notes),
            "",
        ]
        return "\n".join([*lines, *self._outcome()])

    def _outcome(self) -> list[str]:
        failed = [f"  - {failure}" for failure in self.failures]
        if self.file:
            return [
                f"Wrote {self.file}" + (", though it failed these checks, as its card records:" * bool(failed)),
                *failed,
            ]
        blamed = {"Labels that lose most": self._worst_labels(), "Layers that lose most": self.worst_layers}
        return [
            "Refused; nothing was written:",
            *failed,
            *(f"{title}: {', '.join(names)}" for title, names in blamed.items() if names),
            "What to try:",
            *(f"  - {step}" for step in self.advice),
        ]

    def _worst_labels(self) -> list[str]:
        return [label for label, _, _ in self.verification.validation.recall_losses()[:3]]


def _compared(comparison: Comparison) -> dict[str, Any]:
    return {
        "float": comparison.before.to_dict(),
        "int8": comparison.after.to_dict(),
        "agreement": comparison.agreement.to_dict(),
    }
