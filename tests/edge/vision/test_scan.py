import json

import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.config.scan import ScanConfig
from edge.vision.overlay import draw_overlay
from edge.vision.photo import encode_jpeg
from leafedge import Diagnoser, LeafedgeError, Scan
from tests.broker import Mosquitto, Subscriber
from tests.cli import leafedge
from tests.device import LeafedgeProcess

DIAGNOSER = Diagnoser("simulated")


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
def test_a_scan_finds_one_diseased_leaf_and_points_at_it(place, rng):
    frame, spots = draw_canopy(rng, {place: "bean_rust"})
    diagnosis = DIAGNOSER.diagnose(frame, scan=Scan())
    assert diagnosis.labels == ["bean_rust"]
    assert diagnosis.hotspot == pytest.approx(spots[place], abs=0.025)
    assert 0 < diagnosis.affected < 0.25
    assert 0.12 < diagnosis.tiles.leaf_size < 0.35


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


def test_a_configs_scan_value_becomes_a_scan_or_none():
    assert Scan.from_config(False) is None
    assert Scan.from_config(True) == Scan()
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
