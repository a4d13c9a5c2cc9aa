"""The result of a conversion, as text for people and as JSON for scripts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from converter.edgetpu import EdgeTpuNetwork
from converter.importers.source import Source
from converter.verify import Comparison, Verification
from edge.system.text_table import format_table
from edge.vision.card import ONLY_ALARMS, ModelCard
from trainer.evaluation.metrics import Proportion

HeatmapKind = Literal["exact", "fitted", "none"]
"""Whether the heat maps come from the head itself, from a linear fit to it, or not at all."""

_MAX_WORST_LABELS = 3
_MARK_DESCRIPTIONS = {"lesions": "Marked by the lesion map", "grad_cam": "Marked by Grad-CAM", "none": "Not marked"}


@dataclass(frozen=True)
class ConversionReport:
    """What `convert` measured, and whether it wrote the model."""

    file: Path | None
    """None if the model was refused."""
    card: ModelCard
    size: int
    """In bytes, as is `compressed_size`."""
    compressed_size: int
    heatmaps: bool
    """Whether the model makes heat maps."""
    fine_tuned: bool
    verification: Verification
    declined: Proportion
    """The validation photos that the device would not answer. Accuracy is counted before any is declined."""
    test: Comparison | None
    edgetpu: EdgeTpuNetwork | None
    failures: list[str]
    """The checks that the model failed. With `force`, it is written despite them."""
    worst_layers: list[str]
    advice: list[str]
    """What to try about the failures."""
    notes: list[str]

    @property
    def written(self) -> bool:
        return self.file is not None

    @property
    def worst_labels(self) -> list[str]:
        """The labels whose recall fell most."""
        return [label for label, _, _ in self.verification.validation.recall_losses()[:_MAX_WORST_LABELS]]

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that `leafedge convert --json` prints."""
        verification = self.verification
        return {
            "schema": 1,
            "written": self.written,
            "file": str(self.file) if self.file else None,
            "card": msgspec.to_builtins(self.card),
            "bytes": self.size,
            "compressed_bytes": self.compressed_size,
            "milliseconds": verification.milliseconds,
            "heatmaps": self.heatmaps,
            "fine_tuned": self.fine_tuned,
            "xnnpack": msgspec.to_builtins(verification.coverage),
            "edgetpu": {"mapped": self.edgetpu.mapped, "unmapped": self.edgetpu.unmapped} if self.edgetpu else None,
            "validation": _comparison_to_dict(verification.validation),
            "test": _comparison_to_dict(self.test) if self.test else None,
            "agreement": verification.agreement.to_dict(),
            "declined": self.declined.to_dict(),
            "failures": self.failures,
            "worst_labels": self.worst_labels,
            "worst_layers": self.worst_layers,
            "advice": self.advice,
            "notes": self.notes,
        }

    def __str__(self) -> str:
        return "\n".join(
            [
                format_table([*self._accuracy_rows(), *self._other_rows()], gap=2),
                "Brackets hold the count and its 95% interval.",
                *self._trial_lines(),
                *(f"Note: {note}" for note in self.notes),
                "",
                *self._outcome_lines(),
            ]
        )

    def _accuracy_rows(self) -> list[tuple[str, str]]:
        """Return each measure's name, and its float and int8 values as one cell."""
        validation = self.verification.validation
        measure = "accuracy per label" if self.card.task.multi_label else "accuracy"
        values: dict[str, tuple[object, object]] = {
            "": ("float", "int8"),
            f"Validation {measure}": (validation.float_tally.accuracy_count, validation.int8_tally.accuracy_count),
        }
        for label, float_recall in validation.float_tally.recalls.items():
            values[f"  recall of {label}"] = (float_recall, validation.int8_tally.recalls[label])
        if self.test:
            values[f"Test {measure}"] = (self.test.float_tally.accuracy_count, self.test.int8_tally.accuracy_count)
        return list(zip(values, format_table(values.values(), gap=2).splitlines(), strict=True))

    def _other_rows(self) -> list[tuple[str, str]]:
        verification = self.verification
        rows = [("Same answer as float", f"{verification.agreement} on training and validation photos")]
        if self.declined.total:
            rows.append(("Declined", f"{self.declined} of validation photos"))
        for kind, description in _MARK_DESCRIPTIONS.items():
            if labels := [label for label, marks in self.card.marks.items() if marks == kind]:
                rows.append((description, ", ".join(labels)))
        if self.card.pruned:
            rows.append(("Pruned", f"{self.card.pruned:.0%} of the multiply-adds"))
        rows.append(("Size", f"{self.size / 1000:,.0f} KB ({self.compressed_size / 1000:,.0f} KB compressed)"))
        rows.append(("Time", f"{verification.milliseconds:.2f} ms on one thread of this machine"))
        coverage = verification.coverage
        delegated = coverage.operators - len(coverage.left_out)
        partitions = "1 partition" if coverage.partitions == 1 else f"{coverage.partitions} partitions"
        rows.append(("XNNPACK", f"{delegated} of {coverage.operators} operators, in {partitions}"))
        if self.edgetpu:
            unmapped = sum(self.edgetpu.unmapped.values())
            rows.append(("Edge TPU", f"{self.edgetpu.mapped} operators, {unmapped} left on the CPU"))
        return rows

    def _trial_lines(self) -> list[str]:
        if not self.card.trials:
            return []
        header = (f"Field trials ({self.card.checks.strictness})", "Pictures", "Wrong", "Declined")
        rows = [
            (f"  {trial.name}", trial.pictures, f"{trial.wrong:.1%}", f"{trial.declined:.1%}")
            for trial in self.card.trials
        ]
        return ["", format_table([header, *rows], numeric=True), ""]

    def _outcome_lines(self) -> list[str]:
        failures = [f"  - {failure}" for failure in self.failures]
        wrote = f"Wrote {self.file} (model id {self.card.name})"
        if self.written and not failures:
            return [wrote]
        if self.written:
            return [f"{wrote}, though it failed these checks, as its card records:", *failures]
        lines = ["Refused; nothing was written:", *failures]
        if self.worst_labels:
            lines.append(f"Labels that lose most: {', '.join(self.worst_labels)}")
        if self.worst_layers:
            lines.append(f"Layers that lose most: {', '.join(self.worst_layers)}")
        return [*lines, "What to try:", *(f"  - {step}" for step in self.advice)]


def suggest_remedies(card: ModelCard, source: Source, *, lost_accuracy: bool, fine_tune: bool) -> list[str]:
    """List what to try for a model that failed. Unless converting lost accuracy, the float model is at fault."""
    remedies = []
    if not lost_accuracy:
        remedies.append(
            "check the photos' labels; for another tool's model, check --labels, --input-range and --channel-order"
        )
    if card.pruned:
        remedies.append("prune less, or let --prune auto find how much")
    if card.sparsity:
        remedies.append("lower --sparsity")
    if lost_accuracy:
        if not fine_tune and not source.graph.fragments:
            remedies.append("leave out --no-fine-tune")
        if card.pruned or card.sparsity or fine_tune:
            remedies.append("recover for longer with a larger --epochs")
        remedies.append("train for longer: a model that is unsure of many photos changes its answers easily")
        if not card.pruned and card.network != "mobilenet-v2":
            remedies.append("train with --arch mobilenet-v2, which rounds best")
    remedies.append("accept the loss with --force; the card will record it")
    return remedies


def list_notes(card: ModelCard, *, heatmap_kind: HeatmapKind, tested: bool, untouched: bool) -> list[str]:
    """List what the user should know about a model, though it is no failure."""
    notes = []
    if card.task.can_only_alarm:
        notes.append(ONLY_ALARMS)
    if heatmap_kind == "fitted":
        notes.append(
            "this model's head gives no exact Grad-CAM, so its heat map is a linear estimate; "
            "a disease is outlined only if hiding the outlined area showed that to be true"
        )
    elif heatmap_kind == "none":
        notes.append("this model has no heat map, because it has no feature map that is fine enough")
    if not tested:
        notes.append("validation photos also guide training, so their accuracy can flatter; --test measures on others")
    elif not untouched:
        notes.append("some test photos are also training or validation photos, so their accuracy flatters")
    return notes


def _comparison_to_dict(comparison: Comparison) -> dict[str, Any]:
    return {
        "float": comparison.float_tally.to_dict(),
        "int8": comparison.int8_tally.to_dict(),
        "agreement": comparison.agreement.to_dict(),
    }
