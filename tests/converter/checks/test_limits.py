"""The field trials' gate, tried with the converted model's own inferences."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest

from converter.checks.limits import fit_limits
from converter.checks.ood import LabelledPhotos, embed_tiles
from converter.checks.trials import FieldTrial, FieldTrials
from edge.cameras.drawing import draw_leaf
from edge.errors import ModelError
from edge.vision.card import OodLimits
from edge.vision.model import Model
from edge.vision.model_file import load_model
from edge.vision.runtime import LOGITS, POOLED
from edge.vision.verdict import judge


class GateRig:
    """Runs `fit_limits` on 150 leaves, which are ranked from the least doubtful to the most."""

    def __init__(self, path):
        self.file = load_model(path)
        model = Model(self.file)
        labels = self.file.card.task.labels
        rng = np.random.default_rng(1)
        names = labels * 50
        pixels = [draw_leaf(rng, [] if name == "healthy" else [name], size=(300, 300)).pixels for name in names]
        self.photos = LabelledPhotos(pixels, np.array(names)[:, None] == labels)
        self.tiles = embed_tiles(model, self.photos)

        def doubt(inference):
            verdict = judge(inference.outputs[LOGITS], self.file.card.task)
            return model.ood_detector.score(inference.outputs[POOLED], verdict).doubt

        self.ranked = sorted(map(model.infer, pixels), key=doubt)
        self.noise = [model.infer(rng.integers(0, 256, (160, 160, 3), np.uint8))]

    def fit(self, *, int8_wrong=slice(0), float_wrong=slice(0), no_crop=None, photos=None):
        wrong = np.zeros((2, len(self.ranked)), bool)
        wrong[0, int8_wrong] = wrong[1, float_wrong] = True
        no_crop = no_crop or self.noise
        everything = np.ones(len(no_crop), bool)
        trials = FieldTrials(
            FieldTrial("unchanged", self.ranked, *wrong), [], FieldTrial("no crop", no_crop, everything, everything)
        )
        file, report = fit_limits(self.file, trials, self.tiles, photos or self.photos)
        return {trial.name: trial for trial in file.card.trials}, report


@pytest.fixture(scope="module")
def rig(model):
    return GateRig(model)


def test_the_card_holds_every_trial(model):
    trials = {trial.name: trial for trial in load_model(model).card.trials}
    assert {"unchanged", "turned", "farther", "half in shadow", "dusk", "no crop"} <= set(trials)
    assert (trials["unchanged"].pictures, trials["no crop"].pictures) == (60, 300)
    assert trials["no crop"].wrong == pytest.approx(1 - trials["no crop"].declined)


def test_a_sound_file_declines_about_its_allowance(rig):
    trials, report = rig.fit()
    assert (report.failures, report.notes) == ([], [])
    assert 0.05 <= trials["unchanged"].declined <= 0.1  # 7.5%


def test_a_network_that_is_often_wrong_declines_more(rig):
    trials, report = rig.fit(int8_wrong=slice(-9, None), float_wrong=slice(-9, None))
    assert (report.failures, report.notes) == ([], [])
    assert 0.12 <= trials["unchanged"].declined <= 0.17  # 2.4 times its 6% of errors.


def test_a_healthy_answer_must_pass_a_tighter_limit_on_doubt(rig):
    normal = Model(rig.file)
    limits = rig.file.card.checks.ood_limits
    assert limits["lenient"].healthy_doubt == limits["normal"].healthy_doubt < limits["normal"].doubt
    only_diseases = limits | {"normal": OodLimits(limits["normal"].distance, doubt=1e9, healthy_doubt=-1e9)}
    wary = Model(rig.file.with_card(checks=msgspec.structs.replace(rig.file.card.checks, ood_limits=only_diseases)))
    for inference in rig.ranked[:100]:
        assessment = wary.assess(inference)
        if assessment.verdict.status == "healthy":
            assert assessment.declined == "unsure"
        elif normal.assess(inference).declined is None:
            assert assessment.declined is None


def test_the_limits_are_tightened_before_a_file_is_refused(rig):
    trials, report = rig.fit(int8_wrong=slice(-40, None))
    assert report.failures == []
    assert "tightened" in report.notes[0]
    assert trials["unchanged"].wrong <= 0.02
    assert trials["unchanged"].declined > 0.2


def test_a_file_is_refused_for_sure_mistakes_that_the_float_model_does_not_make(rig):
    assert "add 4.0 points of wrong answers" in rig.fit(int8_wrong=slice(6))[1].failures[0]
    assert rig.fit(int8_wrong=slice(6), float_wrong=slice(6))[1].failures == []


def test_a_file_is_refused_if_it_answers_pictures_with_no_crop(rig):
    _, report = rig.fit(no_crop=rig.ranked[:5] + rig.noise * 95)
    assert report.failures == ["it answers 5.0% of the pictures with no crop; the limit is 2%"]


def test_a_label_that_is_never_found_is_named(rig):
    labels = rig.file.card.task.labels
    healthy_leaf = rig.photos.pixels[labels.index("healthy")]
    is_rust = rig.photos.targets[:, labels.index("bean_rust")]
    pixels = [healthy_leaf if rust else photo for photo, rust in zip(rig.photos.pixels, is_rust, strict=True)]
    _, report = rig.fit(photos=rig.photos._replace(pixels=pixels))
    assert "never finds bean_rust," in report.notes[0]


def test_a_damaged_detector_is_a_clear_error(rig):
    with pytest.raises(ModelError, match="its checks are damaged"):
        Model(replace(rig.file, ood_detector=rig.file.ood_detector[:999]))
