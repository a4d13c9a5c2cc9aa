import itertools
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.batch import BatchItem, name_overlays
from edge.vision.model_file import load_model
from edge.vision.photo import encode_jpeg, read_photo
from edge.vision.runtime import Runtime
from leafedge import Diagnoser, LeafedgeError, PhotoError
from tests.edge.vision.photo_files import deny_listing

DIAGNOSER = Diagnoser("simulated")


@pytest.fixture
def leaves(rng):
    return [draw_leaf(rng, DISEASES[: number % 2], size=(200, 200)).pixels for number in range(12)]


@pytest.mark.parametrize("workers", [1, 3, None])
def test_folders_paths_and_pictures_give_their_own_answers_in_order(leaves, tmp_path, workers):
    (tmp_path / "row").mkdir()
    files = [tmp_path / "row" / f"{number:02}.jpg" for number in range(len(leaves))]
    for file, leaf in zip(files, leaves, strict=True):
        file.write_bytes(encode_jpeg(leaf))
    others = [str(files[1]), files[2].read_bytes(), Image.fromarray(leaves[3]), *leaves]
    results = DIAGNOSER.diagnose_many([tmp_path, *others], workers=workers)
    assert list(results) == [DIAGNOSER.diagnose(photo) for photo in [*files, *others]]


def test_one_folder_photo_or_stack_needs_no_list(leaves, tmp_path):
    (tmp_path / "leaf.jpg").write_bytes(encode_jpeg(leaves[0]))
    for one in (tmp_path, str(tmp_path), encode_jpeg(leaves[0]), leaves[0], Image.fromarray(leaves[0])):
        assert [result.status for result in DIAGNOSER.diagnose_many(one)] == ["healthy"]
    assert list(DIAGNOSER.diagnose_many(np.stack(leaves))) == [DIAGNOSER.diagnose(leaf) for leaf in leaves]
    assert list(DIAGNOSER.diagnose_many([])) == []


def test_an_unreadable_photo_gives_its_error_and_the_rest_go_on(leaves, tmp_path):
    unreadable = [tmp_path / "gone.jpg", tmp_path, b"no photo", np.zeros((9, 9)), None]
    *errors, last = DIAGNOSER.diagnose_many([*unreadable, leaves[1]], workers=2)
    assert [type(error) for error in errors] == [PhotoError] * len(unreadable)
    assert "no photos in this folder" in str(errors[1])
    assert last.status == "diseased"


def test_an_endless_stream_is_read_only_a_little_ahead(leaves):
    taken = itertools.count()
    stream = (leaves[number % 2] for number in taken)
    results = DIAGNOSER.diagnose_many(stream, workers=2)
    assert [result.status for result in itertools.islice(results, 20)] == ["healthy", "diseased"] * 10
    assert next(taken) <= 25


def test_a_stream_may_reuse_one_buffer(leaves):
    def fill_one_buffer():
        buffer = np.empty_like(leaves[0])
        for leaf in leaves:
            buffer[:] = leaf
            yield buffer

    assert list(DIAGNOSER.diagnose_many(fill_one_buffer(), workers=3)) == [DIAGNOSER.diagnose(leaf) for leaf in leaves]


def test_workers_run_the_network_at_the_same_time(leaves, monkeypatch):
    both_running = threading.Barrier(2, timeout=60)
    run = Runtime.run

    def run_together(runtime):
        both_running.wait()
        return run(runtime)

    monkeypatch.setattr(Runtime, "run", run_together)
    assert [result.status for result in DIAGNOSER.diagnose_many(leaves[:2], workers=2)] == ["healthy", "diseased"]


def test_a_given_runtime_runs_every_photo(leaves, monkeypatch):
    file = load_model("simulated")
    loaded = Runtime(file.network)
    used = []
    run = Runtime.run

    def record_and_run(runtime):
        used.append(runtime)
        return run(runtime)

    monkeypatch.setattr(Runtime, "run", record_and_run)
    list(Diagnoser(file, runtime=loaded).diagnose_many(leaves, workers=3))
    assert used == [loaded] * len(leaves)


def test_pictures_in_memory_are_scanned_and_their_overlays_numbered(leaves, tmp_path):
    results = list(DIAGNOSER.diagnose_many(leaves[:2], scan=True, heatmaps=str(tmp_path / "marked")))
    assert all(result.tiles for result in results)
    overlays = sorted((tmp_path / "marked").iterdir())
    assert [overlay.name for overlay in overlays] == ["photo-1.heatmap.jpg", "photo-2.heatmap.jpg"]
    marked = np.asarray(DIAGNOSER.mark(leaves[1], results[1]))
    assert np.array_equal(read_photo(overlays[1]), read_photo(encode_jpeg(marked)))


@pytest.mark.parametrize("options", [{"workers": 0}, {"workers": "all"}, {"scan": "yes"}])
def test_a_bad_option_is_refused_before_any_work(options):
    with pytest.raises(LeafedgeError, match="must be"):
        DIAGNOSER.diagnose_many([], **options)


@given(st.lists(st.sampled_from(["a.jpg", "A.png", "a.2.jpg", "a.3.jpg", "a.2.2.png", "row/a.jpg"]), max_size=12))
@example(["a.2.jpg", "a.jpg", "a.png"])
def test_no_two_photos_share_an_overlay(names):
    items = name_overlays((BatchItem(name, name, Path(name)) for name in names), Path("no such folder"))
    assert len({str(item.name).lower() for item in items}) == len(names)


def test_an_unreadable_subfolder_gives_an_error_and_the_rest_go_on(leaves, tmp_path):
    (tmp_path / "locked").mkdir()
    (tmp_path / "leaf.jpg").write_bytes(encode_jpeg(leaves[0]))
    with deny_listing(tmp_path / "locked"):
        diagnosis, error = DIAGNOSER.diagnose_many(tmp_path)
    assert (diagnosis.status, type(error)) == ("healthy", PhotoError)
    assert "locked: Permission denied" in str(error)


def test_a_later_run_replaces_only_the_overlay_of_the_same_photo(leaves, tmp_path):
    for number, plot in enumerate(("north", "south", "north", "south")):
        (tmp_path / plot).mkdir(exist_ok=True)
        (tmp_path / plot / "a.jpg").write_bytes(encode_jpeg(leaves[number]))
        list(DIAGNOSER.diagnose_many(tmp_path / plot, heatmaps=tmp_path / "marked"))
    assert sorted(path.name for path in (tmp_path / "marked").iterdir()) == ["a.2.heatmap.jpg", "a.heatmap.jpg"]
