"""What is said, and written, when a run ends."""

import statistics

from trainer.backend import keras
from trainer.evaluation.evaluate import evaluate
from trainer.evaluation.report.write import write_run_report
from trainer.networks import EDGE_NETWORKS
from trainer.run import Run
from trainer.training.checkpoint import best_epoch


def summarise(run: Run, model: keras.Model, earlier: Run | None = None) -> str:
    settings = run.finished()
    best = best_epoch(settings.history)
    measure = "accuracy per label" if settings.task.multi_label else "accuracy"
    lines = [f"Kept epoch {best + 1}, with validation {measure} {settings.history[best].val_accuracy:.1%}"]
    if folds := settings.folds:
        lines.append(
            f"Over {len(folds)} folds: mean {statistics.mean(folds):.1%}, deviation {statistics.stdev(folds):.1%}"
        )
    if earlier:
        before, after = (evaluate(str(one.folder), earlier.photos("val")).tally.overall for one in (earlier, run))
        lines.append(f"On the earlier run's validation photos: {before} before, {after} now")
    lines.append(f"Report: {write_run_report(run, model)}")
    if settings.recipe.network in EDGE_NETWORKS:
        lines.append(f"Next: leafedge convert {run.folder} --out model.tflite")
    else:
        lines.append(f"Next, to teach an edge network: leafedge train DATA --out NEW --teacher {run.folder}")
    return "\n".join(lines)
