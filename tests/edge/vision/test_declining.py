import pickle
from dataclasses import replace

import cv2
import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from converter.checks.conditions import CAMERA_CHANGES
from edge.cameras.drawing import DISEASES, draw_leaf
from edge.config.models import bundled_names
from edge.vision.model_file import load_model
from edge.vision.resize import resize
from leafedge import Diagnoser, Scan
from trainer.data.lighting import relight

DIAGNOSERS = {name: Diagnoser(name) for name in bundled_names()}
DIAGNOSER = DIAGNOSERS["simulated"]
DEGRADATIONS = {
    "dark": lambda pixels: relight(pixels, stops=-6),
    "overexposed": lambda pixels: cv2.addWeighted(pixels, 3, pixels, 0, 90),
    "blurred": lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 20),
    "too_small": lambda pixels: resize(pixels, (48, 36)),
}


@pytest.mark.parametrize("reason", DEGRADATIONS)
def test_a_poor_picture_is_declined_with_its_reason_and_the_crop(reason, rng):
    diagnosis = DIAGNOSER.diagnose(DEGRADATIONS[reason](draw_leaf(rng, ["bean_rust"]).pixels))
    message = diagnosis.to_dict()
    assert (message["status"], message["reason"], message["labels"], message["crop"]) == (
        "poor_image",
        reason,
        [],
        DIAGNOSER.card.crop,
    )
    assert message["scores"] and message["hotspot"]
    assert f"knows {DIAGNOSER.card.crop} leaves" in str(diagnosis)


@given(
    st.sampled_from(list(DIAGNOSERS)),
    st.tuples(*[st.integers(0, 255)] * 3),
    st.sampled_from([0, 3, 20, 200]),
    st.sampled_from([(1, 1), (224, 224), (240, 320), (480, 640)]),
    st.sampled_from([None, Scan()]),
)
def test_flat_and_noise_frames_are_never_answered(model, colour, noise, shape, scan):
    frame = np.random.default_rng(0).normal(colour, noise, (*shape, 3)).clip(0, 255).astype(np.uint8)
    diagnosis = DIAGNOSERS[model].diagnose(frame, scan=scan)
    assert diagnosis.status in ("poor_image", "no_leaf") or diagnosis.reason == "unfamiliar"  # If it is leaf green.


def test_a_sharp_picture_of_something_else_is_no_leaf(rng):
    for diagnoser in DIAGNOSERS.values():
        red, green, blue = np.sort(rng.integers(40, 220, (3, 9, 12), np.uint8), axis=0)[::-1]  # Reds and browns.
        blocks = resize(np.dstack([red, np.minimum(green, red // 4 * 3), blue]).repeat(50, 0).repeat(50, 1), (640, 480))
        # Tilted, since sharpness is measured on a few rows, which level edges could all miss.
        tilt = cv2.getRotationMatrix2D((320, 240), 20, 1)
        tilted = cv2.warpAffine(blocks, tilt, (640, 480), borderMode=cv2.BORDER_REFLECT)
        assert diagnoser.diagnose(tilted).status == "no_leaf"


@pytest.mark.parametrize("change", CAMERA_CHANGES)
def test_another_camera_is_still_answered_rightly(change, rng):
    correct = 0
    for labels in [[], *([disease] for disease in DISEASES)] * 4:
        diagnosis = DIAGNOSER.diagnose(CAMERA_CHANGES[change](draw_leaf(rng, labels).pixels))
        correct += (diagnosis.status, diagnosis.labels) == ("diseased" if labels else "healthy", labels)
    assert correct >= 11


def test_a_lesion_that_fades_out_passes_through_unsure():
    # Half a lesion is like no drawn leaf, so the out-of-distribution check would decline it first.
    file = load_model("simulated")
    checks = msgspec.structs.replace(file.card.checks, ood_limits={})
    without_ood_check = Diagnoser(replace(file, ood_detector=b"").with_card(checks=checks))
    leaf = draw_leaf(np.random.default_rng(3), ["bean_rust"])
    healed = cv2.inpaint(leaf.pixels, cv2.dilate(leaf.lesions.view(np.uint8), np.ones((7, 7))), 3, cv2.INPAINT_TELEA)
    diagnoses = [
        without_ood_check.diagnose(cv2.addWeighted(leaf.pixels, share, healed, 1 - share, 0))
        for share in np.linspace(0, 1, 101)
    ]
    assert list(dict.fromkeys(diagnosis.status for diagnosis in diagnoses)) == ["healthy", "unsure", "diseased"]
    assert all(diagnosis.labels == [] for diagnosis in diagnoses if diagnosis.status == "unsure")


def test_a_diagnosis_can_be_sent_to_another_process(rng):
    diagnosis = DIAGNOSER.diagnose(draw_leaf(rng, ["bean_rust"]).pixels)
    copy = pickle.loads(pickle.dumps(diagnosis))
    assert copy == diagnosis
    assert (copy.heatmap == diagnosis.heatmap).all()
