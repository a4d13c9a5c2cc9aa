import json

import numpy as np

from edge.cameras.camera import MAX_PHOTO_SIDE
from edge.daemon.payloads import MessageStamp, encode_payloads
from tests.device import make_diagnosis, read_jpeg_comment


def test_pure_noise_without_a_heat_map_fits_the_limits():
    noise = np.random.default_rng(0).integers(0, 2, (MAX_PHOTO_SIDE, MAX_PHOTO_SIDE, 3), np.uint8) * np.uint8(255)
    payloads = encode_payloads(
        make_diagnosis("poor_image"), noise, "a-1", MessageStamp("bed-1", 0, "unverified", False)
    )
    assert len(payloads.photo) < 1_990_000 and len(payloads.image) < 1 << 20
    assert read_jpeg_comment(payloads.photo) == read_jpeg_comment(payloads.image) == "a-1"
    message = json.loads(payloads.diagnosis)
    assert (message["heatmap"], message["time"]) == (None, "1970-01-01T00:00:00+00:00")
