import numpy as np

from edge.cameras.drawing import draw_leaf
from edge.config.scan import ScanConfig
from edge.vision.photo import find_photos, read_photo
from tests.edge.daemon.offline import show_camera


def test_collecting_keeps_clean_frames_and_tiles_up_to_its_budget(start, monkeypatch, rng, tmp_path):
    frame = np.hstack([draw_leaf(rng, ["bean_rust"], size=(480, 480)).pixels for _ in range(3)])
    show_camera(monkeypatch, frame)
    with start(collect=True, collect_mb=1, scan=ScanConfig(leaf_size=1)) as device:
        show_camera(monkeypatch, rng.integers(0, 6, (2000, 2000, 3), np.uint8) * np.uint8(50))
        device.ask("capture")
        device.ask("capture")
        assert "collect_mb" in device.health["faults"]["collect"]
        replies = [device.ask("collected")]
        while replies[-1].name:
            replies.append(device.ask("collected", after=replies[-1].name))

        first, declined, *tiles = find_photos(tmp_path / "state/collected")
        assert first.name.endswith("-1-diseased.jpg") and declined.name.endswith("-2-no_leaf.jpg")
        assert np.abs(read_photo(first).astype(int) - frame).mean() < 2
        assert [read_photo(tile).shape for tile in tiles] == [(480, 480, 3)] * 3
        assert [reply.remaining for reply in replies] == [4, 3, 2, 1, 0, 0]

        declined.unlink()
        show_camera(monkeypatch, frame)
        device.ask("capture")
        assert device.health["faults"] == {}


def test_collect_command_outlasts_a_restart_and_never_overrides_the_config(start, monkeypatch, rng, tmp_path):
    show_camera(monkeypatch, draw_leaf(rng, size=(320, 240)).pixels)
    with start() as device:
        assert device.ask("collect", on=True).ok and device.health["collect"]
        assert not device.ask("collected").name
    with start() as device:
        assert device.ask("collect", on=False).ok and not device.health["collect"]
        device.ask("capture")
        assert len(list(find_photos(tmp_path / "state/collected"))) == 1
    with start(collect=True) as device:
        assert device.ask("collect", on=False).code == "collect_is_set" and device.health["collect"]
