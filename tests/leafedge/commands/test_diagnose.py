import json
import shutil

from edge.vision.photo import find_photos, read_photo
from tests.cli import leafedge


def test_json_has_a_line_for_each_photo_in_order(drawn):
    lines = leafedge("diagnose", drawn / "train", "--model", "simulated", "--json").stdout.splitlines()
    answers = [json.loads(line) for line in lines]
    assert [answer["source"] for answer in answers] == [str(photo) for photo in find_photos(drawn / "train")]
    assert {"schema", "source", "model", "status", "labels", "confidence", "scores", "hotspot"} <= set(answers[0])
    alone = leafedge("diagnose", drawn / "train", "--model", "simulated", "--json", "--threads", 1)
    assert alone.stdout.splitlines() == lines


def test_an_unreadable_photo_is_named_and_the_rest_go_on(drawn, tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"no photo")
    shutil.copy(drawn / "test/bean_rust/0000.jpg", tmp_path / "b.jpg")
    (tmp_path / "empty").mkdir()
    result = leafedge("diagnose", tmp_path, tmp_path / "gone.jpg", tmp_path / "empty", "--model", "simulated", status=1)
    assert "b.jpg: diseased: bean_rust" in result.stdout
    assert all(cause in result.stderr for cause in ("a.jpg: not a photo", "gone.jpg: No such", "empty: no photos"))


def test_overlays_overwrite_neither_photos_nor_each_other(drawn, tmp_path):
    for name in ("leaf.jpg", "leaf.jpeg", "row/leaf.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(drawn / "test/bean_rust/0000.jpg", tmp_path / name)
    for _ in range(2):
        leafedge("diagnose", tmp_path, "--model", "simulated", "--heatmaps", tmp_path)
    overlays = sorted(tmp_path.rglob("*.heatmap.jpg"))
    assert len(overlays) == 3
    assert read_photo(overlays[0]).shape == read_photo(tmp_path / "leaf.jpg").shape
    assert (tmp_path / "leaf.jpg").read_bytes() == (drawn / "test/bean_rust/0000.jpg").read_bytes()
