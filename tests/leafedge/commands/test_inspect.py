import base64
import json
import re
import subprocess
import sys

import numpy as np
import pytest

from edge.vision.card import ONLY_ALARMS
from edge.vision.photo import read_photo
from edge.vision.resize import resize
from tests.cli import leafedge
from tests.trainer.data.drawn_sets import get_leaf, save_photo, write_leaves

MARKUP = "<img src=x onerror=alert(1)>$a$"


@pytest.fixture(scope="module")
def faulty_set(tmp_path_factory):
    """A set with a conflicting pair, a leaked copy, a leaked plant, a missing photo and a broken one."""
    folder = tmp_path_factory.mktemp("faulty")
    write_leaves(folder / "images", *(f"{number}.jpg" for number in range(6)))
    save_photo(folder / "images" / "twin.jpg", get_leaf(0))
    save_photo(folder / "images" / "small.jpg", resize(get_leaf(1), (100, 75)))
    (folder / "images" / "broken.jpg").write_text("no photo")
    (folder / "train.csv").write_text(
        f"image,rust,{MARKUP},plant\n0,1,0,p0\ntwin,0,1,p1\n1,1,1,p2\n2,0,0,p3\n3,1,0,p4\ngone,1,0,\nbroken,1,0,\n"
    )
    (folder / "val.csv").write_text(f"image,rust,{MARKUP},plant\nsmall,1,1,p5\n4,0,0,p3\n5,1,0,p6\n")
    return folder


def file_names(photos):
    return [photo["photo"].rpartition("/")[2] for photo in photos]


def test_json_holds_every_finding(faulty_set):
    findings = json.loads(leafedge("inspect", faulty_set, "--json", "--group", "plant").stdout)
    assert (findings["photos"], findings["labels"], findings["no_label"]) == (8, {"rust": 5, MARKUP: 3}, 2)
    assert (findings["imbalance"], findings["co_occurrence"]["rust"][MARKUP]) == (2.5, 2)
    assert findings["parts"]["val"] == {"photos": 3, "labels": {"rust": 2, MARKUP: 1}}
    assert [file_names(pair) for pair in findings["conflicts"]] == [["0.jpg", "twin.jpg"]]
    assert [(leak["kind"], file_names(leak["photos"])) for leak in findings["leaks"]] == [
        ("copy", ["1.jpg", "small.jpg"]),
        ("group", ["2.jpg", "4.jpg"]),
    ]
    assert findings["too_small"] == {"rust": 2, MARKUP: 1, "(no label)": 1}
    missing, broken = findings["unreadable"]
    assert "gone" in missing
    assert "broken.jpg" in broken


def test_text_names_the_problems(faulty_set):
    text = leafedge("inspect", faulty_set).stdout
    assert re.search(r"rust +5 +62.5% +3 +2", text)
    for words in ("1 pair of copies", "twin.jpg", "1 set of copies in more than one part", "broken.jpg"):
        assert words in text


def test_channel_statistics_are_those_of_the_pixels(tmp_path):
    save_photo(tmp_path / "healthy" / "a.png", np.full((40, 50, 3), (10, 200, 30), np.uint8))
    save_photo(tmp_path / "rust" / "b.png", np.full((40, 50, 3), (110, 200, 50), np.uint8))
    findings = json.loads(leafedge("inspect", tmp_path, "--json").stdout)
    assert [tuple(colour.values()) for colour in findings["channels"].values()] == [(60, 50), (200, 0), (40, 10)]
    assert (findings["channels_by_label"]["rust"]["red"]["mean"], findings["sizes"]) == (110, {"50x40": 2})


def test_report_stands_alone_keeps_text_as_text_and_needs_no_tensorflow(faulty_set, tmp_path):
    program = "import sys; sys.modules.update(tensorflow=None, keras=None); from leafedge.cli import main; main()"
    command = [sys.executable, "-c", program, "inspect", faulty_set, "--json", "--report", tmp_path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    page = (tmp_path / "inspect.html").read_text()
    assert json.loads((tmp_path / "inspect.json").read_text()) == json.loads(printed)
    assert re.findall("<h2>(.*)</h2>", page) == [
        *("Summary", "Labels", "Conflicting labels", "Leaks"),
        *("Unreadable", "Colour", "Samples", "Augmentation"),
    ]
    assert MARKUP not in page
    assert "&lt;img src=x" in page
    assert set(re.findall(r'src="(\w+)', page)) == {"data"}


def test_an_unlabelled_folder_is_checked_and_told_how_to_sort(tmp_path):
    write_leaves(tmp_path / "card", "a.jpg", "b.jpg")
    result = leafedge("inspect", tmp_path / "card", "--report", tmp_path / "report")
    assert "sort them into one folder for each label" in result.stdout
    findings = json.loads((tmp_path / "report" / "inspect.json").read_text())
    assert (findings["photos"], findings["labels"]) == (2, {})


def test_an_unclear_healthy_label_is_a_question_and_not_a_failure(tmp_path):
    write_leaves(tmp_path, "a/1.jpg", "b/2.jpg")
    assert "--healthy" in leafedge("inspect", tmp_path).stdout
    assert "Healthy: b" in leafedge("inspect", tmp_path, "--healthy", "b").stdout


def test_a_background_label_is_named_and_an_unclear_one_is_asked_about(tmp_path):
    write_leaves(tmp_path, "background/1.jpg", "healthy/2.jpg", "other/3.jpg", "rust/4.jpg")
    findings = json.loads(leafedge("inspect", tmp_path, "--json").stdout)
    assert "--no-leaf other" in findings["question"]
    assert (findings["no_leaf"], findings["can_only_alarm"]) == (None, False)
    findings = json.loads(leafedge("inspect", tmp_path, "--json", "--no-leaf", "other").stdout)
    assert (findings["question"], findings["no_leaf"]) == (None, ["background", "other"])
    assert "No leaf: background\n" in leafedge("inspect", tmp_path, "--no-leaf", "none").stdout
    assert "no label 'otter'" in leafedge("inspect", tmp_path, "--no-leaf", "otter", status=1).stderr


def test_a_set_that_can_only_alarm_is_a_problem_unless_it_is_multi_label(faulty_set, tmp_path):
    write_leaves(tmp_path, "blast/1.jpg", "smut/2.jpg")
    assert ONLY_ALARMS in leafedge("inspect", tmp_path).stdout
    assert ONLY_ALARMS not in leafedge("inspect", faulty_set).stdout


def test_the_augmented_photos_have_the_input_size_that_training_would_choose(tmp_path):
    for seed, label in enumerate(("healthy", "rust")):
        save_photo(tmp_path / "set" / label / "a.jpg", resize(get_leaf(seed), (90, 180)))
    leafedge("inspect", tmp_path / "set", "--report", tmp_path)
    page = (tmp_path / "inspect.html").read_text()
    pictures = re.findall(r'base64,([^"]+)" alt="augmented"', page)
    assert {read_photo(base64.b64decode(picture)).shape for picture in pictures} == {(160, 288, 3)}
