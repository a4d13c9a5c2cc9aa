import json

from edge import bench
from tests.cli import leafedge
from tests.device import leaf_jpeg

STAGES = ["decode", "resize", "inference", "checks", "overlay", "encode", "store"]


def test_every_stage_is_timed_and_nothing_is_left_behind(tmp_path):
    (tmp_path / "leaf.jpg").write_bytes(leaf_jpeg())
    arguments = ("bench", "coffee", "--photo", tmp_path / "leaf.jpg", "--folder", tmp_path, "--rounds", 1)
    result = json.loads(leafedge(*arguments, "--json").stdout)
    assert list(result["stages"]) == STAGES and min(result["stages"].values()) > 0
    assert (result["photo"], result["kernels"], result["model"][:6]) == ([320, 240], "xnnpack", "coffee")
    assert [path.name for path in tmp_path.iterdir()] == ["leaf.jpg"]


def test_more_threads_are_advised_only_where_they_pay(tmp_path, monkeypatch):
    monkeypatch.setattr(bench, "_time_thread_counts", lambda *_: {1: 10.0, 2: 6.0, 3: 5.5, 4: 5.3})
    assert "Use `threads: 2`" in leafedge("bench", "--folder", tmp_path, "--rounds", 1).stdout
