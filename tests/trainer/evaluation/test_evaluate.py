"""`evaluate` in Python. The command's tests cover the rest of what it does."""

import inspect
import json
import shutil

import pytest

from edge.config.models import BUNDLED_MODELS_DIR
from edge.errors import LeafedgeError
from leafedge.commands.evaluate import evaluate as evaluate_command
from tests.cli import leafedge
from trainer.evaluation.evaluate import evaluate
from trainer.evaluation.outcomes import OUTCOME_SHARES


def test_the_function_takes_every_option_of_the_command():
    options = {parameter.name for parameter in evaluate_command.params} - {"models", "as_json"}
    assert options == set(inspect.signature(evaluate).parameters) - {"model"}


def test_the_result_holds_what_the_command_prints(drawn):
    result = evaluate("simulated", str(drawn))
    assert f"{result}\n" == leafedge("evaluate", "simulated", drawn).stdout
    printed = json.loads(leafedge("evaluate", "simulated", drawn, "--json").stdout)
    assert json.loads(json.dumps(result.to_dict())) == printed
    for name in ("accuracy", "exact_match", "micro_f1", "macro_f1", "photos", "part", *OUTCOME_SHARES):
        assert getattr(result, name) == printed[name]
    assert result.report is None


def test_several_models_are_compared_with_the_first(drawn, tmp_path):
    beans = BUNDLED_MODELS_DIR / "beans.tflite"
    result = evaluate(["simulated", beans], drawn, report=str(tmp_path / "report"))
    assert result.accuracy == result.models["simulated"].accuracy
    (difference,) = result.differences
    assert difference.changes["accuracy"] == pytest.approx(result.models[str(beans)].accuracy - result.accuracy)
    assert result.outcome_changes[0]["right"].change == pytest.approx(result.models[str(beans)].right - result.right)
    assert result.report == tmp_path / "report/report.html"
    assert result.report.is_file()


@pytest.mark.parametrize(("labels", "photos"), [("healthy", 10), ("healthy, bean_rust", 20), (["bean_rust"], 10)])
def test_labels_are_a_list_or_text_with_commas(labels, photos, drawn):
    assert evaluate("simulated", drawn, labels=labels).photos == photos


def test_an_unreadable_photo_is_listed_and_not_raised(drawn, tmp_path):
    shutil.copytree(drawn / "test/healthy", tmp_path / "healthy")
    (tmp_path / "healthy/cut.jpg").write_bytes(b"no photo")
    result = evaluate("simulated", tmp_path)
    (message,) = result.unreadable
    assert "cut.jpg" in message
    assert result.photos == 10


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"model": []}, "model is empty"),
        ({"model": None}, "model cannot be None"),
        ({"model": "nothing"}, "no such model"),
        ({"model": ["beans", "beans"]}, "given twice"),
        ({"data": "nowhere"}, "nowhere: does not exist"),
        ({"data": ["a", "b"]}, "data cannot be"),
        ({"images": __file__}, "not a folder"),
        ({"strictness": "harsh"}, "give one of lenient, normal, strict"),
        ({"labels": 3}, "labels cannot be 3"),
        ({"report": __file__}, "choose another folder"),
    ],
)
def test_a_bad_argument_is_named(keywords, message, drawn):
    with pytest.raises(LeafedgeError, match=message):
        evaluate(**{"model": "simulated", "data": drawn} | keywords)
