import json

import numpy as np

from edge.cameras.camera import FRAME_SIDE
from edge.daemon.payloads import MessageStamp, encode_payloads
from tests.device import comment_of, make_diagnosis


def test_pure_noise_without_a_heat_map_fits_the_limits():
    noise = np.random.default_rng(0).integers(0, 2, (FRAME_SIDE, FRAME_SIDE, 3), np.uint8) * np.uint8(255)
    payloads = encode_payloads(
        make_diagnosis("poor_image"), noise, "a-1", MessageStamp("bed-1", 0, "unverified", False)
    )
    assert len(payloads.photo) < 1_990_000 and len(payloads.image) < 1 << 20
    assert comment_of(payloads.photo) == comment_of(payloads.image) == "a-1"
    message = json.loads(payloads.diagnosis)
    assert (message["heatmap"], message["time"]) == (None, "1970-01-01T00:00:00+00:00")
