"""What a model converted with default settings answers, and what it declines."""

import cv2
import numpy as np
import pytest

from converter.checks.conditions import FIELD_CONDITIONS
from edge.cameras.drawing import DISEASES, draw_leaf
from edge.errors import ConfigError
from leafedge import Diagnoser
from trainer.data.lighting import relight
from trainer.data.synthetic import TRIAL_SAMPLES, draw_scene

LABEL_SETS = [[], *([disease] for disease in DISEASES)]


@pytest.fixture(scope="module")
def diagnoser(model):
    return Diagnoser(model)


@pytest.fixture(scope="module")
def leaves():
    rng = np.random.default_rng(7)
    return [(draw_leaf(rng, labels, size=(300, 300)).pixels, labels) for labels in LABEL_SETS * 20]


def is_answered(diagnosis):
    return diagnosis.status in ("healthy", "diseased")


def share(flags):
    return np.mean(list(flags))


def put_behind_a_net(pixels):
    pixels = pixels.copy()
    pixels[::12] = pixels[1::12] = pixels[:, ::12] = pixels[:, 1::12] = 230
    return pixels


@pytest.mark.parametrize("condition", FIELD_CONDITIONS)
def test_field_conditions_are_mostly_answered_and_seldom_wrongly(diagnoser, leaves, condition):
    results = [(diagnoser.diagnose(FIELD_CONDITIONS[condition](pixels)), labels) for pixels, labels in leaves]
    assert share(is_answered(diagnosis) for diagnosis, _ in results) >= 0.65
    assert share(is_answered(diagnosis) and diagnosis.labels != labels for diagnosis, labels in results) <= 0.05


def test_a_turned_photo_gets_the_same_scores_and_a_turned_hotspot(diagnoser, leaves):
    for pixels, _ in leaves[1:30:3]:
        upright, turned = diagnoser.diagnose(pixels), diagnoser.diagnose(np.ascontiguousarray(np.rot90(pixels)))
        assert turned.scores == pytest.approx(upright.scores, abs=0.03)
        assert turned.hotspot == pytest.approx((upright.hotspot[1], 1 - upright.hotspot[0]), abs=0.02)


def test_an_untaught_disease_is_never_healthy(diagnoser, leaves, rng):
    statuses = []
    for pixels, _ in leaves[::3]:
        spotted = pixels.copy()
        for centre in rng.integers(100, 200, (12, 2)).tolist():
            cv2.circle(spotted, centre, 9, (235, 235, 240), cv2.FILLED, cv2.LINE_AA)
        statuses.append(diagnoser.diagnose(spotted).status)
    assert "healthy" not in statuses
    assert statuses.count("unsure") >= 16


def test_a_leaf_unlike_the_training_photos_is_unfamiliar_and_gets_the_remedy(diagnoser, leaves):
    diagnoses = [diagnoser.diagnose(put_behind_a_net(pixels)) for pixels, _ in leaves]
    assert share((each.status, each.to_dict().get("reason")) == ("unsure", "unfamiliar") for each in diagnoses) >= 0.9
    assert "train on photos like this one" in str(next(each for each in diagnoses if each.reason == "unfamiliar"))


@pytest.mark.parametrize(
    "light",
    [lambda pixels: relight(pixels, gains=(1.5, 0.35, 2.2)), lambda pixels: np.dstack([pixels[..., 1]] * 3)],
    ids=["grow lamp", "night mode"],
)
def test_strange_light_is_declined_with_its_remedy(diagnoser, leaves, light):
    for pixels, _ in leaves[:9]:
        diagnosis = diagnoser.diagnose(light(pixels))
        assert (diagnosis.status, diagnosis.reason, diagnosis.labels) == ("poor_image", "strange_light", [])
        assert "in daylight or white light" in str(diagnosis)


def test_pictures_with_no_crop_are_not_answered(diagnoser, rng):
    assert not any(is_answered(diagnoser.diagnose(draw_scene((320, 240), TRIAL_SAMPLES, rng))) for _ in range(100))


def test_a_stricter_model_answers_a_part_of_what_a_looser_one_does(model, leaves):
    photos = [change(pixels) for pixels, _ in leaves for change in FIELD_CONDITIONS.values()]
    lenient, normal, strict = (
        {
            index
            for index, each in enumerate(Diagnoser(model, strictness=level).diagnose_many(photos))
            if is_answered(each)
        }
        for level in ("lenient", "normal", "strict")
    )
    assert strict < normal < lenient
    with pytest.raises(ConfigError, match="one of lenient, normal, strict"):
        Diagnoser(model, strictness="high")
