"""How labels are read against a model's, and how its answers are then scored."""

from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

from edge.vision.card import Task
from edge.vision.verdict import judge
from trainer.data.dataset import Dataset
from trainer.evaluation.measure import score_answers
from trainer.evaluation.truth import align_labels

SINGLE = Task(labels=("bean_rust", "scab", "healthy", "soil"), healthy=("healthy",), background=("soil",))
MULTI = Task(labels=("rust", "scab", "soil"), background=("soil",), multi_label=True, thresholds=(0.5,) * 3)


def score(task, *cases, others=()):
    """Score a model on cases of a photo's labels and the model's highest labels, or `unsure`, joined by `+`."""
    shown = [set(truth.split("+")) - {""} for truth, _ in cases]
    labels = tuple(sorted(set.union(*shown)))
    photos = Dataset(
        (Path(),) * len(cases), labels, np.array([[label in row for label in labels] for row in shown], bool)
    )
    answers = []
    for _, said in cases:
        verdict = judge(np.where(np.isin(task.labels, said.split("+")), 5.0, -5.0), task)
        answers.append(verdict._replace(status="unsure") if said == "unsure" else verdict)
    return score_answers("m", task, align_labels(photos, task, "m", others), answers, lambda *_: [])


@pytest.mark.parametrize(
    ("task", "truth", "said", "kind"),
    [
        (SINGLE, "BeanRust", "bean_rust", "right"),
        (SINGLE, "bean_rust", "unsure", "declined"),
        (SINGLE, "bean_rust", "scab", "wrong_disease"),
        (SINGLE, "bean_rust", "healthy", "diseased_called_healthy"),
        (SINGLE, "bean_rust", "soil", "declined"),
        (SINGLE, "healthy", "scab", "healthy_called_diseased"),
        (SINGLE, "Normal", "healthy", "right"),
        (SINGLE, "soil", "soil", "right"),
        (SINGLE, "Background_without_leaves", "soil", "right"),
        (SINGLE, "soil", "unsure", "declined"),
        (SINGLE, "soil", "healthy", "background_answered"),
        (SINGLE, "mildew", "unsure", "declined"),
        (SINGLE, "mildew", "healthy", "diseased_called_healthy"),
        (SINGLE, "mildew", "scab", "wrong_disease"),
        (MULTI, "", "", "right"),
        (MULTI, "healthy", "", "right"),
        (MULTI, "soil", "soil", "right"),
        (MULTI, "rust+scab", "rust+scab", "right"),
        (MULTI, "rust+scab", "rust", "incomplete"),
        (MULTI, "rust", "rust+scab", "wrong_disease"),
        (MULTI, "rust+mildew", "rust", "incomplete"),
        (MULTI, "rust+mildew", "", "diseased_called_healthy"),
        (MULTI, "mildew", "", "diseased_called_healthy"),
    ],
)
def test_the_outcome_of_one_photo(task, truth, said, kind):
    evaluation = score(task, (truth, said))
    assert evaluation.outcomes.rows[0].kind == kind
    assert evaluation.right + evaluation.wrong + evaluation.declined == 1
    if said != "unsure":
        assert evaluation.tally.exact_matches.share == evaluation.right


def test_each_untaught_label_is_counted_on_photos_that_have_taught_ones_too():
    cases = [
        ("mildew", ""),
        ("mildew", "unsure"),
        ("mildew+rust", "rust"),
        ("mildew+mites", "scab"),
        ("rust", "unsure"),
    ]
    outcomes = score(MULTI, *cases).outcomes
    assert {label: astuple(counts) for label, counts in outcomes.untaught.items()} == {
        "mildew": (4, 1, 1, 1, 1),
        "mites": (1, 0, 0, 1, 0),
    }
    assert (outcomes.declined_counts, outcomes.rightly_declined) == ({("unsure", None): 2}, 1)


def test_any_healthy_label_of_the_model_stands_in_for_one_that_it_lacks():
    task = Task(labels=("scab", "apple_healthy", "pear_healthy"), healthy=("apple_healthy", "pear_healthy"))
    evaluation = score(task, ("healthy", "apple_healthy"), ("healthy", "pear_healthy"), ("healthy", "scab"))
    assert evaluation.right == evaluation.accuracy == 2 / 3
    assert not evaluation.outcomes.untaught
    assert "'healthy' is taken to mean the model's 'apple_healthy', 'pear_healthy'" in evaluation.cautions[0]


def test_a_compared_model_tells_which_labels_are_no_disease():
    old = Task(labels=("scab", "healthy"), healthy=("healthy",))
    new = Task(labels=("scab", "fine", "bench"), healthy=("fine",), background=("bench",))
    outcomes = score(old, ("fine", "healthy"), ("bench", "healthy"), others=[new]).outcomes
    assert [row.kind for row in outcomes.rows] == ["right", "background_answered"]
    assert list(outcomes.untaught) == ["bench"]


@pytest.mark.parametrize("label", ["rust", "bean rsut", "Bean___bean_rust"])
def test_a_near_match_is_suggested_but_not_assumed(label):
    evaluation = score(SINGLE, (label, "bean_rust"), ("healthy", "healthy"))
    assert list(evaluation.outcomes.untaught) == [label]
    assert "is for this crop" in evaluation.cautions[0]
    assert f"{label!r} is scored as untaught. If it means the model's 'bean_rust'," in evaluation.cautions[1]


@pytest.mark.parametrize("labels", [["healthy"], ["scab", "mildew"]])
def test_the_crop_is_not_doubted_without_cause(labels):
    (caution,) = score(SINGLE, *((label, "scab") for label in labels)).cautions
    assert caution.startswith("Not in this data")
