import json
from inspect import signature

import pytest

from edge.errors import LeafedgeError
from leafedge.commands.inspect import inspect as inspect_command
from tests.cli import leafedge
from tests.trainer.data.drawn_sets import get_leaf, save_photo, write_leaves
from trainer.data.inspection.findings import inspect


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A CSV that needs every option: its photos are elsewhere, it has two label columns, and no label says healthy."""
    folder = tmp_path_factory.mktemp("survey")
    write_leaves(folder / "card", "1.jpg", "2.jpg", "3.jpg")
    save_photo(folder / "card" / "twin.jpg", get_leaf(0))
    (folder / "survey.csv").write_text(
        "image,anna,ben,plant,split\n1.jpg,a,a,p1,train\ntwin.jpg,b,a,p2,train\n2.jpg,a,b,p3,train\n3.jpg,b,b,p3,val\n"
    )
    return folder


def test_every_option_of_the_command_is_a_keyword():
    assert {option.name for option in inspect_command.params} - {"as_json"} == set(signature(inspect).parameters)


def test_the_result_is_what_the_command_prints(folder):
    data, images = folder / "survey.csv", folder / "card"
    findings = inspect(str(data), labels=("anna",), images=str(images), group="plant", healthy=["b"])
    command = ["inspect", data, "--labels", "anna", "--images", images, "--group", "plant", "--healthy", "b"]
    assert f"{findings}\n" == leafedge(*command).stdout
    assert findings.to_dict() == json.loads(leafedge(*command, "--json").stdout)
    assert (findings.healthy, findings.imbalance, findings.report) == (("b",), 1, None)
    assert [findings.dataset.photos[row].name for row in findings.conflicts[0]] == ["1.jpg", "twin.jpg"]
    assert [leak.kind for leak in findings.leaks] == ["group"]
    assert repr(findings) == f"<Findings of {data}: 4 photos and 2 labels, one to a photo>"


def test_a_string_of_names_is_read_as_on_the_command_line(tmp_path):
    write_leaves(tmp_path, "rust/1.jpg", "scab/2.jpg", "fine/3.jpg")
    findings = inspect(tmp_path, labels="scab, fine", healthy="fine")
    assert (findings.dataset.labels, findings.healthy) == (("scab", "fine"), ("fine",))


def test_report_writes_the_page_and_the_json(folder, tmp_path):
    findings = inspect(folder / "survey.csv", labels=["ben"], images=folder / "card", report=str(tmp_path / "new"))
    assert findings.report == tmp_path / "new" / "inspect.html"
    assert "<h2>Summary</h2>" in findings.report.read_text(encoding="utf-8")
    assert json.loads((tmp_path / "new" / "inspect.json").read_text()) == findings.to_dict()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": "lost"}, "lost: no such file or folder"),
        ({"data": None}, "`data` must be a path"),
        ({"data": ""}, "`data` must be a path"),
        ({"images": "lost"}, "lost: no such folder"),
        ({"labels": [1, 2]}, "`labels` must be a list of names"),
        ({"labels": ["anna", "bob"]}, "no column 'bob'"),
        ({"healthy": True}, "`healthy` must be a list of names"),
        ({"healthy": ["c"]}, "there is no label 'c'"),
        ({"group": ["plant"]}, "`group` must be the name of a column"),
        ({"report": True}, "`report` must be a path"),
        ({"report": "survey.csv"}, "is a file"),
        ({"report": "survey.csv/report"}, "cannot write the report"),
    ],
)
def test_a_bad_value_is_a_leafedge_error(arguments, message, folder, monkeypatch):
    monkeypatch.chdir(folder)
    with pytest.raises(LeafedgeError, match=message):
        inspect(**{"data": "survey.csv", "images": "card", "labels": ["anna"]} | arguments)


def test_a_doubt_about_the_labels_is_the_question_and_the_photos_are_still_checked(folder):
    findings = inspect(folder / "survey.csv", images=folder / "card")
    assert '--labels "anna" or --labels "ben"' in findings.question
    assert (len(findings.dataset), len(findings.copies)) == (4, 1)
