import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from converter.checks.ood import CAMERA_CHANGES
from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.model_file import bundled_names, load_model
from edge.vision.resize import resize
from leafedge import Diagnoser, Scan
from trainer.data.augment import relight

DIAGNOSERS = {name: Diagnoser(name) for name in bundled_names()}
DRAWN = DIAGNOSERS["simulated"]
SPOILERS = {
    "dark": lambda pixels: relight(pixels, stops=-6),
    "overexposed": lambda pixels: cv2.addWeighted(pixels, 3, pixels, 0, 90),
    "blurred": lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 20),
    "too_small": lambda pixels: resize(pixels, (48, 36)),
}


@pytest.mark.parametrize("reason", SPOILERS)
def test_a_poor_picture_is_declined_with_its_reason_and_the_crop(reason, rng):
    diagnosis = DRAWN.diagnose(SPOILERS[reason](draw_leaf(rng, ["bean_rust"]).pixels))
    said = diagnosis.to_dict()
    assert (said["status"], said["reason"], said["labels"], said["crop"]) == ("poor_image", reason, [], DRAWN.card.crop)
    assert said["scores"] and said["hotspot"]
    assert f"knows {DRAWN.card.crop} leaves" in str(diagnosis)


@given(
    st.sampled_from(list(DIAGNOSERS)),
    st.tuples(*[st.integers(0, 255)] * 3),
    st.sampled_from([0, 3, 20, 200]),
    st.sampled_from([(1, 1), (224, 224), (240, 320), (480, 640)]),
    st.sampled_from([None, Scan()]),
)
def test_flat_and_noise_frames_are_never_answered(model, colour, noise, shape, scan):
    frame = np.random.default_rng(0).normal(colour, noise, (*shape, 3)).clip(0, 255).astype(np.uint8)
    assert DIAGNOSERS[model].diagnose(frame, scan=scan).status in ("poor_image", "no_leaf")


def test_a_sharp_picture_of_something_else_is_no_leaf(rng):
    for diagnoser in DIAGNOSERS.values():
        blocks = resize(rng.integers(40, 220, (9, 12, 3), np.uint8).repeat(50, 0).repeat(50, 1), (640, 480))
        assert diagnoser.diagnose(blocks).status == "no_leaf"


@pytest.mark.parametrize("change", CAMERA_CHANGES)
def test_another_camera_is_still_answered_rightly(change, rng):
    wanted = [[], *([disease] for disease in DISEASES)] * 4
    said = [DRAWN.diagnose(CAMERA_CHANGES[change](draw_leaf(rng, labels).pixels, rng)) for labels in wanted]
    assert (
        sum(
            (one.status, one.labels) == ("diseased" if labels else "healthy", labels)
            for one, labels in zip(said, wanted, strict=True)
        )
        >= 11
    )


def test_a_lesion_that_fades_out_passes_through_unsure():
    # Half a lesion is like no drawn leaf, so the no_leaf check would speak first.
    trusting = Diagnoser(replace(load_model("simulated"), familiarity=b""))
    sick = draw_leaf(np.random.default_rng(3), ["bean_rust"])
    healed = cv2.inpaint(sick.pixels, cv2.dilate(sick.lesions.view(np.uint8), np.ones((7, 7))), 3, cv2.INPAINT_TELEA)
    said = [
        trusting.diagnose(cv2.addWeighted(sick.pixels, share, healed, 1 - share, 0)) for share in np.linspace(0, 1, 101)
    ]
    assert list(dict.fromkeys(one.status for one in said)) == ["healthy", "unsure", "diseased"]
    assert all(one.labels == [] for one in said if one.status == "unsure")


def test_a_diagnosis_can_be_sent_to_another_process(rng):
    diagnosis = DRAWN.diagnose(draw_leaf(rng, ["bean_rust"]).pixels)
    copy = pickle.loads(pickle.dumps(diagnosis))
    assert copy == diagnosis
    assert (copy.heatmap == diagnosis.heatmap).all()
