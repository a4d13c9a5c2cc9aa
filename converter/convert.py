"""From a float network to a model file that has passed the gate, or to a refusal."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec

from converter import edgetpu
from converter.candidate import Candidate, Workshop
from converter.equip import add_checks, read_frames
from converter.gate import Budget, Comparison
from converter.report import ConversionReport
from converter.scenes import FEWEST_FRAMES
from converter.source import Source
from converter.verify import compare
from edge.errors import DataError
from edge.files import atomic_write
from edge.vision.card import Measured
from edge.vision.diagnoser import Diagnoser
from edge.vision.runtime import HEATMAPS
from trainer.data.dataset import Dataset
from trainer.data.keeping import drop_unreadable
from trainer.data.overlap import shares_photos
from trainer.progress import say

_DEFAULT_BUDGET = Budget()
AUTO_FRACTIONS: tuple[float, ...] = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


@dataclass(frozen=True, kw_only=True)
class ConvertOptions:
    prune: float | Literal["auto"] | None = None
    """None takes the recipe's."""
    sparsity: float = 0.0
    epochs: int | None = None
    fine_tune: bool = True
    budget: Budget = _DEFAULT_BUDGET
    field: Path | None = None
    """Unlabelled frames of the crop, from the camera that will use the model."""
    background: Path | None = None
    """Pictures that are not the crop."""
    force: bool = False
    edgetpu: bool = False
    edgetpu_partial: bool = False


def convert(
    source: Source, out: Path, options: ConvertOptions, *, test: Dataset | None = None, doubts: Sequence[str] = ()
) -> ConversionReport:
    """Write `out` only if the file passes, or `force` is set. `test` photos are reported and decide nothing.

    `doubts` about the source count as failed checks.
    """
    notes = edgetpu.check_graph(source.graph, partial=options.edgetpu_partial) if options.edgetpu else []
    test = test and drop_unreadable(test).relabelled(source.task.labels)
    frames, background = read_frames(options.field), read_frames(options.background)
    if 0 < len(frames) < FEWEST_FRAMES:
        raise DataError(f"--field needs at least {FEWEST_FRAMES} frames")
    workshop = Workshop(
        source, options.budget, sparsity=options.sparsity, epochs=options.epochs, fine_tune=options.fine_tune
    )
    prune = source.prune if options.prune is None else options.prune
    candidate = _most_pruned(workshop) if prune == "auto" else workshop.candidate(prune)
    if options.force or not (doubts or candidate.verification.failures):
        say("Fitting the checks")
        file = add_checks(candidate, source, field=frames, background=background)
        candidate = replace(candidate, file=file, verification=workshop.verify(file))
    failures = [*doubts, *candidate.verification.failures]
    accepted = options.force or not failures

    network, card = candidate.file.network, candidate.file.card
    tested = compare(Diagnoser(candidate.file), source, test) if test else None
    untouched = test is not None and not shares_photos(test, [source.train, source.val])
    card = msgspec.structs.replace(
        card, measured=_measured(tested or candidate.verification.validation, untouched, failures)
    )
    compiled = (
        edgetpu.compile_network(network, partial=options.edgetpu_partial) if options.edgetpu and accepted else None
    )
    content = replace(candidate.file, card=card, edgetpu=compiled.network if compiled else b"").to_bytes()
    if accepted:
        with atomic_write(out) as draft:
            draft.write_bytes(content)

    heatmaps = HEATMAPS in candidate.graph.outputs
    if not heatmaps:
        notes.append("this model has no heat map: that needs a head of global average pooling and one dense layer")
    if not untouched:
        notes.append(
            "some test photos are also training or validation photos, so their accuracy flatters"
            if test
            else "validation photos also guide training, so their accuracy can flatter; --test measures on others"
        )
    return ConversionReport(
        file=out if accepted else None,
        card=card,
        size=len(content),
        compressed_size=len(zlib.compress(content)),
        heatmaps=heatmaps,
        fine_tuned=candidate.fine_tuned,
        verification=candidate.verification,
        test=tested,
        edgetpu=compiled,
        failures=failures,
        worst_layers=workshop.worst_layers(candidate) if candidate.verification.failures else [],
        advice=_advice(candidate, options) if failures else [],
        notes=notes,
    )


def _most_pruned(workshop: Workshop) -> Candidate:
    """Bisect for the largest fraction that passes the gate."""
    best, fractions = None, AUTO_FRACTIONS
    while fractions:
        middle = len(fractions) // 2
        candidate = workshop.candidate(fractions[middle])
        if candidate.verification.failures:
            say(f"Too much: {candidate.verification.failures[0]}")
            fractions = fractions[:middle]
        else:
            best, fractions = candidate, fractions[middle + 1 :]
    return best or workshop.candidate(0)


def _measured(comparison: Comparison, untouched: bool, failures: Sequence[str]) -> Measured:
    return Measured(
        photos=len(comparison.after.truth),
        accuracy=round(comparison.after.accuracy, 4),
        float_accuracy=round(comparison.before.accuracy, 4),
        untouched=untouched,
        overridden=tuple(failures),
    )


def _advice(candidate: Candidate, options: ConvertOptions) -> list[str]:
    card, lossy = candidate.file.card, bool(candidate.verification.failures)
    steps = {
        "check --labels and --input-range against the code that trained the model": not lossy,
        "prune less, or let --prune auto find how much": card.pruned,
        "lower --sparsity": card.sparsity,
        "leave out --no-fine-tune": lossy and not options.fine_tune,
        "recover for longer with a larger --epochs": lossy and (card.pruned or card.sparsity or options.fine_tune),
        "train for longer: a model that is unsure of many photos changes its answers easily": lossy,
        "train with --arch mobilenet-v2, which rounds best": lossy
        and not card.pruned
        and card.network != "mobilenet-v2",
        "accept the loss with --force; the card will record it": True,
    }
    return [step for step, applies in steps.items() if applies]
