"""Field trials: running the final network on validation photos as a farm might take them, and on no crop at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from converter.checks.conditions import CAMERA_CHANGES, FIELD_CONDITIONS
from converter.checks.ood import LabelledPhotos, is_right
from converter.importers.source import Source
from edge.vision.card import Task, TrialResult
from edge.vision.model import Inference, Model
from edge.vision.photo import Pixels
from edge.vision.runtime import LOGITS
from edge.vision.verdict import judge
from trainer.data.synthetic import TRIAL_SAMPLES, draw_scene

_MAX_PHOTOS_PER_CONDITION = 200
_NO_CROP_PICTURES = 300
_MAX_ACCURACY_DROP = 0.12


@dataclass(frozen=True)
class FieldTrial:
    """Some pictures' inferences, and which of them each network would get wrong if it declined none."""

    name: str
    inferences: list[Inference]
    int8_wrong: NDArray[np.bool_]
    float_wrong: NDArray[np.bool_]

    def find_answered(self, model: Model) -> NDArray[np.bool_]:
        """Say for each picture whether it passes the checks of `model`, which must have the same network."""
        return np.array([model.assess(inference).declined is None for inference in self.inferences])

    def summarise(self, answered: NDArray[np.bool_]) -> TrialResult:
        return TrialResult(
            name=self.name,
            pictures=len(answered),
            wrong=round(float((answered & self.int8_wrong).mean()), 4),
            declined=round(float((~answered).mean()), 4),
        )


@dataclass(frozen=True)
class FieldTrials:
    unchanged: FieldTrial
    conditions: list[FieldTrial]
    no_crop: FieldTrial

    @property
    def with_crop(self) -> list[FieldTrial]:
        return [self.unchanged, *self.conditions]

    @property
    def within_reach(self) -> list[FieldTrial]:
        """The trials that the network can mostly get right, `unchanged` first. No limit is widened for the others."""
        max_error = self.unchanged.int8_wrong.mean() + _MAX_ACCURACY_DROP
        return [trial for trial in self.with_crop if trial.int8_wrong.mean() <= max_error]


def run_trials(model: Model, source: Source, val: LabelledPhotos) -> FieldTrials:
    """Run the int8 and the float network on every trial's pictures."""

    def run_trial(name: str, pictures: Sequence[Pixels]) -> FieldTrial:
        inferences = [model.infer(picture) for picture in pictures]
        int8_wrong = find_wrong([inference.outputs[LOGITS] for inference in inferences], val.targets, model.card.task)
        if name not in source.trial_logits:
            source.trial_logits[name] = source.predict(pictures)
        return FieldTrial(name, inferences, int8_wrong, find_wrong(source.trial_logits[name], val.targets, source.task))

    photos = val.pixels[:_MAX_PHOTOS_PER_CONDITION]
    conditions = [run_trial(name, [change(photo) for photo in photos]) for name, change in FIELD_CONDITIONS.items()]
    other_cameras = [change(photo) for photo, change in zip(photos, cycle(CAMERA_CHANGES.values()))]
    conditions.append(run_trial("other cameras", other_cameras))

    rng = np.random.default_rng(1)
    scenes = [model.infer(draw_scene(model.card.input_size, TRIAL_SAMPLES, rng)) for _ in range(_NO_CROP_PICTURES)]
    always_wrong = np.ones(len(scenes), bool)
    no_crop = FieldTrial("no crop", scenes, always_wrong, always_wrong)
    return FieldTrials(run_trial("unchanged", val.pixels), conditions, no_crop)


def find_wrong(logits: Sequence[NDArray] | NDArray, targets: NDArray[np.bool_], task: Task) -> NDArray[np.bool_]:
    return np.array([not is_right(judge(row, task), targets[index], task) for index, row in enumerate(logits)])
