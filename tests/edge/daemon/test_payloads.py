import json
from dataclasses import replace

import numpy as np
import pytest

from edge.cameras.camera import MAX_PHOTO_SIDE
from edge.daemon.payloads import MessageStamp, encode_payloads
from edge.mqtt.fields import decode_message
from edge.mqtt.messages import DiagnosisMessage
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import load_model
from tests.device import make_diagnosis, read_jpeg_comment

GREY = np.full((30, 40, 3), 128, np.uint8)


def publish_and_decode(diagnosis, pixels=GREY):
    payloads = encode_payloads(diagnosis, pixels, "a-1", MessageStamp("bed-1", 0, "unverified", False))
    return decode_message(payloads.diagnosis, DiagnosisMessage)


def test_pure_noise_without_a_heat_map_fits_the_limits():
    noise = np.random.default_rng(0).integers(0, 2, (MAX_PHOTO_SIDE, MAX_PHOTO_SIDE, 3), np.uint8) * np.uint8(255)
    payloads = encode_payloads(
        make_diagnosis("poor_image"), noise, "a-1", MessageStamp("bed-1", 0, "unverified", False)
    )
    assert len(payloads.photo) < 1_990_000 and len(payloads.image) < 1 << 20
    assert read_jpeg_comment(payloads.photo) == read_jpeg_comment(payloads.image) == "a-1"
    message = json.loads(payloads.diagnosis)
    assert (message["heatmap"], message["time"]) == (None, "1970-01-01T00:00:00+00:00")


def test_disease_that_is_not_marked_has_no_heat_map():
    heatmaps = {"rust": np.ones((7, 7), np.float32)}
    message = publish_and_decode(replace(make_diagnosis("diseased", "mosaic"), suspect="mosaic", heatmaps=heatmaps))
    assert (message.labels, message.hotspot, message.heatmap, message.heatmap_extent) == (("mosaic",), None, None, None)


def test_heat_map_that_is_a_turned_view_keeps_its_shape_and_its_peak():
    grid = np.zeros((28, 28), np.float32)
    grid[4:6, :2] = 1
    heatmaps = {"rust": np.rot90(grid[4:20], -1)}
    message = publish_and_decode(replace(make_diagnosis("diseased", "rust"), suspect="rust", heatmaps=heatmaps))
    assert (np.shape(message.heatmap), np.argwhere(message.heatmap).tolist()) == ((14, 8), [[0, 7]])


@pytest.mark.parametrize("shape", [(300, 400), (400, 300), (8, 4000), (4000, 8)])
def test_reader_accepts_the_heat_map_of_a_photo_of_any_shape(rng, shape):
    pixels = rng.integers(0, 256, (*shape, 3), np.uint8)
    diagnosis = Diagnoser(load_model("simulated").with_card(fit="pad")).diagnose(pixels)
    rows, columns = np.shape(publish_and_decode(diagnosis, pixels).heatmap)
    assert (rows > columns) == (shape[0] > shape[1])
