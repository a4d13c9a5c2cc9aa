import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.cameras.drawing import draw_leaf
from edge.vision.overlay import draw_overlay, paint
from edge.vision.photo import encode_jpeg
from edge.vision.tiling import MAX_TILES, cover
from leafedge import Diagnoser, LeafedgeError, Scan
from tests.broker import Mosquitto, Subscriber
from tests.cli import leafedge
from tests.device import Command

DRAWN = Diagnoser("simulated")


def canopy(rng, sick=None):
    """Four rows of five leaves, and where the lesions of each leaf in `sick` are."""
    leaves = [draw_leaf(rng, [sick[at]] if at in (sick or {}) else [], size=(240, 240)) for at in range(20)]
    frame = np.vstack([np.hstack([leaf.pixels for leaf in leaves[row : row + 5]]) for row in range(0, 20, 5)])
    spots = {
        at: ((at % 5 + x) / 5, (at // 5 + y) / 4) for at, leaf in enumerate(leaves) for x, y in leaf.spots.values()
    }
    return frame, spots


@pytest.mark.parametrize("place", [0, 7, 19])
def test_a_scan_finds_one_diseased_leaf_and_points_at_it(place, rng):
    frame, spots = canopy(rng, {place: "bean_rust"})
    diagnosis = DRAWN.diagnose(frame, scan=Scan())
    assert diagnosis.labels == ["bean_rust"]
    assert diagnosis.hotspot == pytest.approx(spots[place], abs=0.025)
    assert 0 < diagnosis.affected < 0.25
    assert 0.12 < diagnosis.tiles.leaf_size < 0.35


def test_many_healthy_tiles_raise_no_alarm(rng):
    for _ in range(4):
        diagnosis = DRAWN.diagnose(frame := canopy(rng)[0], scan=Scan(0.25))
        assert (diagnosis.status, diagnosis.affected) == ("healthy", 0)
        assert max(diagnosis.scores, key=diagnosis.scores.get) == "healthy"
    assert (draw_overlay(frame, diagnosis, longest=1200) == frame).all()


def test_a_region_leaves_the_rest_out_and_keeps_the_frames_coordinates(rng):
    frame, spots = canopy(rng, {0: "bean_rust", 18: "angular_leaf_spot"})
    assert set(DRAWN.diagnose(frame, scan=Scan(0.25)).labels) == {"bean_rust", "angular_leaf_spot"}
    diagnosis = DRAWN.diagnose(frame, scan=Scan(0.5, (0.4, 0.5, 1, 1)))
    assert diagnosis.labels == ["angular_leaf_spot"]
    assert diagnosis.hotspot == pytest.approx(spots[18], abs=0.025)


def test_tiles_without_leaves_are_skipped_and_night_is_declined(rng):
    frame, _ = canopy(rng, {19: "bean_rust"})
    frame[:480] = (150, 190, 240)
    diagnosis = DRAWN.diagnose(frame, scan=Scan(0.25))
    assert diagnosis.labels == ["bean_rust"]
    assert 0.3 < diagnosis.tiles.leaf / diagnosis.tiles.total < 0.65
    assert DRAWN.diagnose(frame // 16, scan=Scan(0.25)).reason == "dark"


def test_scanning_a_close_up_gives_the_plain_answer(rng):
    pixels = draw_leaf(rng, ["bean_rust"], size=(200, 200)).pixels
    assert DRAWN.diagnose(pixels, scan=Scan()).scores == DRAWN.diagnose(pixels).scores


@given(st.integers(1, 900), st.integers(1, 900), st.floats(0.05, 1), st.sampled_from([(32, 32), (48, 24)]))
def test_tiles_cover_any_frame_with_overlap_and_within_the_limit(width, height, leaf_size, size):
    tiling = cover(np.zeros((height, width, 3), np.uint8), size, leaf_size, 4)
    for tile in tiling.tiles():
        assert tile.shape == (size[1], size[0], 3)
        tile += 1
    assert tiling.frame.min() >= 1
    assert len(tiling.corners) <= MAX_TILES


@pytest.mark.parametrize("options", [{"leaf_size": 0}, {"region": (0.5, 0, 0.4, 1)}, {"region": (0, 0, 640, 480)}])
def test_impossible_settings_are_refused(options):
    with pytest.raises(LeafedgeError, match="fraction"):
        Scan(**options)


def test_several_diseases_are_marked_apart_and_named():
    left, right = np.zeros((2, 10, 20), np.float32)
    left[5:8, 3:6] = right[5:8, 14:17] = 1
    marked = paint(np.full((400, 800, 3), 120, np.uint8), {"rust": left, "spot": right}, (0, 0, 1, 1))
    colours = [{tuple(pixel) for pixel in side[280].tolist()} for side in (marked[:, :400], marked[:, 400:])]
    assert (255, 0, 200) in colours[0] - colours[1]
    assert (0, 200, 255) in colours[1] - colours[0]
    assert (marked[260, 180] == 120).all()
    assert marked[:80, :150].std() > 20  # The numbered list of names.


def test_the_command_and_the_daemon_scan_alike(rng, tmp_path):
    (tmp_path / "photos").mkdir()
    (photo := tmp_path / "photos/bed.jpg").write_bytes(encode_jpeg(canopy(rng, {12: "bean_rust"})[0]))
    options = ("--model", "simulated", "--json", "--leaf-size", 0.3, "--region", "0,0.2,1,1")
    printed = json.loads(leafedge("diagnose", photo, *options).stdout)
    with Mosquitto(tmp_path) as broker, Subscriber(broker.port) as subscriber:
        (tmp_path / "device.yaml").write_text(
            "device: bed\nmodel: simulated\ncamera: {type: folder, path: photos}\n"
            f"scan: {{leaf_size: 0.3, region: [0, 0.2, 1, 1]}}\nmqtt: {{port: {broker.port}}}\n"
        )
        with Command("run", "--config", tmp_path / "device.yaml"):
            (sent,) = subscriber.diagnoses(1)
    assert printed["labels"] == ["bean_rust"]
    assert [sent[key] for key in ("scores", "hotspot", "affected", "tiles")] == [
        printed[key] for key in ("scores", "hotspot", "affected", "tiles")
    ]
    assert max(np.shape(sent["heatmap"])) == 14
