import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.standing import DAY, Standing
from tests.device import verdict

NOW = 1_800_000_000.0
PICTURES = {
    "h": verdict("healthy"),
    "r": verdict("diseased", "bean_rust"),
    "a": verdict("diseased", "angular_leaf_spot"),
    "u": verdict("unsure"),
    "n": verdict("no_leaf"),
    "p": verdict("poor_image"),
}


def after(pictures):
    standing = Standing()
    for letter in pictures:
        standing = standing.after(PICTURES[letter], NOW)
    return standing


@pytest.mark.parametrize(
    ("pictures", "state", "words"),
    [
        ("", "unknown", "no usable picture yet"),
        ("unp", "unknown", "no usable picture yet"),
        ("h", "healthy", "the crop looks healthy"),
        ("r", "unknown", "possible bean rust, not confirmed"),
        ("hr", "healthy", "the crop has looked healthy; possible bean rust, not confirmed"),
        ("hra", "unknown", "possible bean rust and angular leaf spot, not confirmed"),
        ("rr", "diseased", "bean rust found"),
        ("rhr", "diseased", "bean rust found"),
        ("rrhhrhh", "diseased", "bean rust found"),
        ("rrhhh", "healthy", "the crop looks healthy"),
        ("rraa", "diseased", "bean rust and angular leaf spot found"),
    ],
)
def test_pictures_add_up(pictures, state, words):
    assert after(pictures).state(NOW) == state
    assert after(pictures).summary(NOW).endswith(f": {words}.")


def test_blind_camera_ends_healthy_but_hides_no_disease():
    for pictures, state in (("h", "unknown"), ("rr", "diseased")):
        standing = after(pictures)
        assert standing.state(NOW, camera_failed=True) == state
        assert "camera is not working" in standing.summary(NOW, camera_failed=True)
        later = standing.after(PICTURES["p"], NOW + DAY)
        assert later.state(NOW + DAY + 1) == state
        assert "no usable picture since" in later.summary(NOW + DAY + 1)
        assert "healthy" not in later.summary(NOW + DAY + 1)


def test_summary_is_dated_marked_and_short():
    summary = Standing(sightings={"x" * 300: 2}, last_usable=NOW).summary(NOW, simulated=True)
    assert "Jan 2027" in summary and "(simulated)" in summary and len(summary) == 255


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("hraunp", max_size=20))
def test_declined_pictures_change_nothing_and_healthy_needs_evidence(pictures):
    usable = "".join(letter for letter in pictures if letter in "hra")
    assert after(pictures) == after(usable)
    if after(pictures).state(NOW) == "healthy":
        assert "h" in usable[-2:]
