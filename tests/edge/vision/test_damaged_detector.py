import io
from dataclasses import fields, replace

import numpy as np
import pytest

from edge.errors import ModelError
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import load_model
from edge.vision.ood import CentreDetector

MODEL = load_model("simulated")
DETECTOR = CentreDetector.from_bytes(MODEL.ood_detector)


def pack(*arrays):
    packed = io.BytesIO()
    for array in arrays:
        np.save(packed, array)
    return packed.getvalue()


DAMAGED = {
    "empty": b"",
    "random": np.random.default_rng(0).bytes(999),
    "too few": pack(DETECTOR.mean, DETECTOR.scale),
    "huge": MODEL.ood_detector.replace(b"'shape': (", b"'shape': (99999999999,", 1),
    "not a number": replace(DETECTOR, scale=DETECTOR.scale * np.nan).to_bytes(),
    **{part.name: replace(DETECTOR, **{part.name: np.ones(3, np.float32)}).to_bytes() for part in fields(DETECTOR)},
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_damaged_detector_is_refused_in_one_line(damage):
    with pytest.raises(ModelError, match=r"^[\w -]+: its checks are damaged \([a-z ]+\); convert it again$"):
        Diagnoser(replace(MODEL, ood_detector=DAMAGED[damage]))
