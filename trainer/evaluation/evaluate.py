"""`evaluate`: measures one or more models on labelled photos. A model file needs nothing from the [train] extra."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from edge.config.models import Strictness
from edge.errors import ConfigError, DataError, ModelError
from trainer.arguments import StrPath, parse_existing_path, parse_labels, parse_text, parse_texts
from trainer.data.dataset import Dataset, Splits
from trainer.data.readers.layout import read_data
from trainer.evaluation.measure import evaluate_model, load_task
from trainer.evaluation.result import EvaluatedPart, EvaluationResult
from trainer.evaluation.truth import align_labels


def evaluate(
    model: StrPath | Sequence[StrPath],
    data: StrPath,
    *,
    report: StrPath | None = None,
    labels: str | Sequence[str] | None = None,
    images: StrPath | None = None,
    strictness: Strictness | None = None,
) -> EvaluationResult:
    """Measure a model on the test part of `data`, or else on its validation part, or else on all of it.

    A model is a bundled model's name, a `.tflite` file or a run's folder. Of several, each is compared with the first.
    The keywords are the options of `leafedge evaluate`, and the result's `to_dict` gives what `--json` prints.
    An unreadable photo is left out and listed in the result. Any other mistake raises a `LeafedgeError`.
    """
    models = parse_texts(model, "model")
    if repeated := [name for name in models if models.count(name) > 1]:
        raise ModelError(f"{repeated[0]}: given twice; name each model once")
    data_path = parse_existing_path(data, "data")
    label_names = parse_labels(labels, "labels")
    images_folder = None if images is None else parse_existing_path(images, "images", folder=True)
    if strictness not in (None, *get_args(Strictness)):
        raise ConfigError(f"strictness cannot be {strictness!r}; give one of {', '.join(get_args(Strictness))}")
    if report is None:
        return _evaluate_models(models, data_path, label_names, images_folder, strictness)

    # The import and the folder come before the work, so that a missing extra or a bad folder fails at once.
    from trainer.evaluation.report.write import write_report

    report_folder = Path(parse_text(report, "report"))
    try:
        report_folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DataError(f"{report_folder}: {error.strerror}; choose another folder for the report") from None
    result = _evaluate_models(models, data_path, label_names, images_folder, strictness)
    return replace(result, report=write_report(result, report_folder))


def _evaluate_models(
    models: Sequence[str], data: Path, labels: Sequence[str] | None, images: Path | None, strictness: Strictness | None
) -> EvaluationResult:
    tasks = {model: load_task(model) for model in models}
    known_labels = list(dict.fromkeys(label for task in tasks.values() for label in task.labels))
    part, photos = _choose_part(read_data(data, labels=labels, images=images, known=known_labels))
    for model, task in tasks.items():  # A model that does not fit the data fails before any model is run.
        align_labels(photos, task, model)
    evaluations = {
        model: evaluate_model(model, photos, strictness=strictness, others=list(tasks.values())) for model in models
    }
    if len({evaluation.photos.photos for evaluation in evaluations.values()}) > 1:
        raise DataError(f"{data}: photos changed while the models were measured; run the command again")
    return EvaluationResult(str(data), part, evaluations)


def _choose_part(splits: Splits) -> tuple[EvaluatedPart, Dataset]:
    if splits.test:
        return "test", splits.test
    if splits.val:
        return "val", splits.val
    return "all", splits.train
