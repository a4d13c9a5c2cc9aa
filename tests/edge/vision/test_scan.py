import json

import cv2
import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.config.scan import ScanConfig
from edge.vision.overlay import draw_overlay, find_outlined_area
from edge.vision.photo import encode_jpeg
from edge.vision.resize import resize
from leafedge import Diagnoser, LeafedgeError, Scan
from tests.broker import Mosquitto, Subscriber
from tests.cli import leafedge
from tests.device import LeafedgeProcess
from trainer.data.canopy import draw_grass
from trainer.data.distractors import draw_fruit, draw_pole

DIAGNOSER = Diagnoser("simulated")


@pytest.fixture
def inferences(monkeypatch):
    """The outputs of each run of the network, from now on."""
    outputs = []
    run = DIAGNOSER.runtime.run
    monkeypatch.setattr(DIAGNOSER.runtime, "run", lambda: outputs.append(run()) or outputs[-1])
    return outputs


def draw_canopy(rng, diseases=None):
    """Draw four rows of five leaves, with `diseases` by a leaf's place. Also return where each one's lesions are."""
    diseases = diseases or {}
    leaves = [draw_leaf(rng, [diseases[at]] if at in diseases else [], size=(240, 240)) for at in range(20)]
    frame = np.vstack([np.hstack([leaf.pixels for leaf in leaves[row : row + 5]]) for row in range(0, 20, 5)])
    spots = {
        at: ((at % 5 + x) / 5, (at // 5 + y) / 4) for at, leaf in enumerate(leaves) for x, y in leaf.spots.values()
    }
    return frame, spots


@pytest.mark.parametrize("place", [0, 7, 19])
def test_by_default_a_canopy_is_scanned_and_the_scan_finds_one_diseased_leaf(place, rng):
    frame, spots = draw_canopy(rng, {place: "bean_rust"})
    diagnosis = DIAGNOSER.diagnose(frame)
    assert diagnosis.labels == ["bean_rust"]
    assert diagnosis.hotspot == pytest.approx(spots[place], abs=0.025)
    assert 0 < diagnosis.affected < 0.25
    assert 0.2 < diagnosis.tiles.leaf_size <= 0.4  # A leaf takes 0.25, and a tile holds at most 1.6 across.


def test_many_healthy_tiles_raise_no_alarm(rng):
    for _ in range(4):
        frame, _ = draw_canopy(rng)
        diagnosis = DIAGNOSER.diagnose(frame, scan=Scan(0.25))
        assert (diagnosis.status, diagnosis.affected) == ("healthy", 0)
        assert max(diagnosis.scores, key=diagnosis.scores.get) == "healthy"
    assert (draw_overlay(frame, diagnosis, longest=1200) == frame).all()


def test_a_region_leaves_the_rest_out_and_keeps_the_frames_coordinates(rng):
    frame, spots = draw_canopy(rng, {0: "bean_rust", 18: "angular_leaf_spot"})
    assert set(DIAGNOSER.diagnose(frame, scan=Scan(0.25)).labels) == {"bean_rust", "angular_leaf_spot"}
    diagnosis = DIAGNOSER.diagnose(frame, scan=Scan(0.5, (0.4, 0.5, 1, 1)))
    assert diagnosis.labels == ["angular_leaf_spot"]
    assert diagnosis.hotspot == pytest.approx(spots[18], abs=0.025)


def test_tiles_without_leaves_are_skipped_and_night_is_declined(rng):
    frame, _ = draw_canopy(rng, {19: "bean_rust"})
    frame[:480] = (150, 190, 240)
    diagnosis = DIAGNOSER.diagnose(frame, scan=Scan(0.25))
    assert diagnosis.labels == ["bean_rust"]
    assert 0.3 < diagnosis.tiles.leaf / diagnosis.tiles.total < 0.65
    assert DIAGNOSER.diagnose(frame // 16, scan=Scan(0.25)).reason == "dark"


def test_scanning_a_close_up_gives_the_plain_answer(rng):
    pixels = draw_leaf(rng, ["bean_rust"], size=(200, 200)).pixels
    assert DIAGNOSER.diagnose(pixels, scan=Scan()).scores == DIAGNOSER.diagnose(pixels).scores


def test_by_default_a_close_up_takes_one_inference_and_has_no_tiles(rng, inferences):
    pixels = draw_leaf(rng, ["bean_rust"], size=(1280, 960)).pixels
    diagnosis = DIAGNOSER.diagnose(pixels)
    assert len(inferences) == 1
    assert diagnosis.to_dict() == DIAGNOSER.diagnose(pixels, scan=False).to_dict()
    assert DIAGNOSER.diagnose(pixels, scan=True).tiles.total == 1


def test_a_declined_close_up_gets_no_second_chance(rng):
    pixels = draw_leaf(rng, size=(900, 900)).pixels
    for centre in rng.integers(300, 600, (12, 2)).tolist():
        cv2.circle(pixels, centre, 27, (235, 235, 240), cv2.FILLED)
    whole = DIAGNOSER.diagnose(pixels, scan=False)
    assert whole.status == "unsure"
    assert DIAGNOSER.diagnose(pixels).to_dict() == whole.to_dict()


def test_a_scan_runs_the_network_about_once_for_each_leaf(rng, inferences):
    assert DIAGNOSER.diagnose(draw_canopy(rng, {7: "bean_rust"})[0]).status == "diseased"
    assert len(inferences) <= 32


def test_leaves_with_too_few_pixels_are_too_far(rng):
    frame, _ = draw_canopy(rng, {7: "bean_rust"})
    diagnosis = DIAGNOSER.diagnose(resize(frame, (400, 320)))
    assert (diagnosis.status, diagnosis.reason, diagnosis.labels) == ("poor_image", "too_far", [])
    assert 1.6 <= diagnosis.to_dict()["closer"] <= 3.5  # Leaves of 80 pixels, for an input of 160.
    assert f"{diagnosis.closer} times closer" in str(diagnosis)


def test_fruit_posts_and_grass_are_no_disease_and_are_not_marked(rng):
    for diseases in ({}, {7: "bean_rust"}):
        frame, spots = draw_canopy(rng, diseases)
        frame[720:] = draw_grass((1200, 240), rng)
        draw_pole(frame, np.array([960, 0]), np.pi / 2, 25, rng)
        for centre in ((240, 240), (1080, 480), (120, 600)):
            draw_fruit(frame, np.array(centre), 55, rng)
        diagnosis = DIAGNOSER.diagnose(frame, scan=Scan(0.25))
        assert diagnosis.labels == list(diseases.values())
    rows, columns = np.nonzero(find_outlined_area(diagnosis.heatmap, diagnosis.heatmap_extent, (120, 96)))
    assert np.hypot(columns / 120 - spots[7][0], rows / 96 - spots[7][1]).max() < 0.15
    assert diagnosis.tiles.leaf <= 15


def test_affected_is_a_share_of_the_leaves_and_not_of_the_frame(rng):
    frame, _ = draw_canopy(rng, dict.fromkeys(range(10, 15), "bean_rust"))
    frame[:480] = (150, 190, 240)
    assert DIAGNOSER.diagnose(frame, scan=Scan(0.25)).affected == pytest.approx(0.5, abs=0.15)


def test_no_scan_judges_a_canopy_whole(rng, tmp_path):
    (tmp_path / "bed.jpg").write_bytes(encode_jpeg(draw_canopy(rng)[0]))
    command = ("diagnose", tmp_path / "bed.jpg", "--model", "simulated", "--json")
    assert "tiles" in json.loads(leafedge(*command).stdout)
    assert "tiles" not in json.loads(leafedge(*command, "--no-scan").stdout)


def test_a_configs_scan_value_becomes_a_scan_or_none():
    assert Scan.from_config(False) is None
    assert Scan.from_config(True) == Scan()
    assert Scan.from_config("auto") == Scan(automatic=True)
    assert Scan.from_config(ScanConfig(leaf_size=0.3, region=(0, 0.2, 1, 1))) == Scan(0.3, (0, 0.2, 1, 1))


@pytest.mark.parametrize("options", [{"leaf_size": 0}, {"region": (0.5, 0, 0.4, 1)}, {"region": (0, 0, 640, 480)}])
def test_impossible_settings_are_refused(options):
    with pytest.raises(LeafedgeError, match="fraction"):
        Scan(**options)


def test_the_command_and_the_daemon_scan_alike(rng, tmp_path):
    (tmp_path / "photos").mkdir()
    photo = tmp_path / "photos/bed.jpg"
    photo.write_bytes(encode_jpeg(draw_canopy(rng, {12: "bean_rust"})[0]))
    options = ("--model", "simulated", "--json", "--leaf-size", 0.3, "--region", "0,0.2,1,1")
    printed = json.loads(leafedge("diagnose", photo, *options).stdout)
    with Mosquitto(tmp_path) as broker, Subscriber(broker.port) as subscriber:
        (tmp_path / "device.yaml").write_text(
            "device: bed\nmodel: simulated\ncamera: {type: folder, path: photos}\n"
            f"scan: {{leaf_size: 0.3, region: [0, 0.2, 1, 1]}}\nmqtt: {{port: {broker.port}}}\n"
        )
        with LeafedgeProcess("run", "--config", tmp_path / "device.yaml"):
            (sent,) = subscriber.diagnoses(1)
    assert printed["labels"] == ["bean_rust"]
    assert [sent[key] for key in ("scores", "hotspot", "affected", "tiles")] == [
        printed[key] for key in ("scores", "hotspot", "affected", "tiles")
    ]
    assert max(np.shape(sent["heatmap"])) == 14
