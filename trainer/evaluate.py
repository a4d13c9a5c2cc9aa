"""Measuring a model file through the device's code, or a run's float network through the same verdict."""

from dataclasses import dataclass
from pathlib import Path

from edge.errors import DataError, PhotoError
from edge.vision.card import Task
from edge.vision.many import diagnose_paths
from edge.vision.model_file import load_model
from trainer.data.dataset import Dataset
from trainer.metrics import Tally, tally, tally_logits


@dataclass(frozen=True)
class Evaluation:
    name: str
    photos: Dataset
    """Those that could be read."""
    tally: Tally
    unreadable: list[str]

    def __str__(self) -> str:
        result, figures = self.tally, self.tally.to_dict()
        lines = [f"{self.name} on {len(self.photos)} photos"]
        if result.task.multi_label:
            lines += [f"Accuracy per label  {result.overall}", f"Exact match         {result.exact}"]
        else:
            lines.append(f"Accuracy            {result.overall}")
        lines.append(f"F1                  {figures['macro_f1']:.3f} macro, {figures['micro_f1']:.3f} micro")
        width = max(18, *map(len, result.task.labels)) + 2
        lines += ["", f"{'':{width}}{'recall':36}precision"]
        precisions = result.precisions
        lines += [
            f"{label:{width}}{count!s:36}{precisions[label]}" for label, count in result.recalls.items()
        ]
        return "\n".join([*lines, "Brackets hold the count and its 95% interval."])


def evaluate(model: str, photos: Dataset) -> Evaluation:
    """`model` is a bundled model's name, a `.tflite` file or a run's folder."""
    if Path(model, "run.json").is_file():
        return _evaluate_run(Path(model), photos)
    file = load_model(model)
    photos = _for_task(photos, file.card.task)
    results = list(diagnose_paths(file, photos.photos))
    answers = {row: result for row, result in enumerate(results) if not isinstance(result, PhotoError)}
    if not answers:
        raise DataError(f"none of the photos can be read; the first is {results[0]}")
    photos, unreadable = photos.take(list(answers)), [str(it) for it in results if isinstance(it, PhotoError)]
    return Evaluation(
        file.card.name, photos, tally(answers.values(), photos.targets, file.card.task), unreadable
    )


def _evaluate_run(folder: Path, photos: Dataset) -> Evaluation:
    # These need TensorFlow, which a device that evaluates a model file does not have.
    from trainer.data.keeping import readable
    from trainer.keras_file import load_keras
    from trainer.predict import predictor
    from trainer.run import Run

    run = Run(folder)
    settings = run.finished()
    usable = readable(_for_task(photos, settings.task))
    logits = predictor(load_keras(run.model), settings.recipe.input_size)(usable.photos)
    unreadable = [f"{photo}: cannot be read" for photo in sorted(set(photos.photos) - set(usable.photos))]
    return Evaluation(str(folder), usable, tally_logits(logits, usable.targets, settings.task), unreadable)


def _for_task(photos: Dataset, task: Task) -> Dataset:
    return photos.relabelled(task.labels)
