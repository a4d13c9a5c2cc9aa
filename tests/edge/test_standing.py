from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.advice import Overrides, load_language
from edge.daemon.alerts import DAY, AlertRules, CropState
from edge.daemon.summary import Sentences
from edge.vision.diagnosis import Tiles
from tests.device import verdict

NOW = 1_800_000_000.0
RULES = AlertRules()
RUST = verdict("diseased", "bean_rust")
PICTURES = {
    "h": verdict("healthy"),
    "r": RUST,
    "a": verdict("diseased", "angular_leaf_spot"),
    "b": verdict("diseased", "bean_rust", "angular_leaf_spot"),
    "u": verdict("unsure"),
    "n": verdict("no_leaf"),
    "p": verdict("poor_image"),
} | {str(tenths): replace(RUST, tiles=Tiles(10, 10, tenths, 0.3)) for tenths in range(1, 10)}


def watched(pictures):
    standing, events = CropState(), []
    for letter in pictures:
        standing, changes = standing.after(PICTURES[letter], NOW, RULES)
        events += [change.event for change in changes]
    return standing, events


def summary(standing, now=NOW, failure=None, language="en", simulated=False):
    sentences = Sentences(load_language(language), Overrides(), "bean", simulated=simulated)
    return sentences.summary(standing, now, RULES, failure)


@pytest.mark.parametrize(
    ("pictures", "state", "words"),
    [
        ("", "unknown", "no usable picture yet"),
        ("unp", "unknown", "no usable picture yet"),
        ("h", "healthy", "the crop looks healthy"),
        ("r", "unknown", "possible bean rust, not confirmed"),
        ("hr", "healthy", "the crop has looked healthy; possible bean rust, not confirmed"),
        ("hrr", "unknown", "possible bean rust, not confirmed"),
        ("hra", "unknown", "possible bean rust and angular leaf spot, not confirmed"),
        ("rrr", "diseased", "bean rust found"),
        ("rrhrr", "diseased", "bean rust found"),
        ("rrrhhhhrhhhh", "diseased", "bean rust found"),
        ("rrrhhhhh", "healthy", "the crop looks healthy"),
        ("rararara", "diseased", "bean rust and angular leaf spot found"),
    ],
)
def test_pictures_add_up(pictures, state, words):
    standing, _ = watched(pictures)
    assert standing.state(NOW, RULES) == state
    assert summary(standing).endswith(f": {words}.")


@pytest.mark.parametrize(
    ("pictures", "events"),
    [
        ("hhr" * 50, []),
        ("rrr" + "hhhhr" * 50, ["confirmed"]),
        ("rrrrrrrrra" * 50, ["confirmed"]),
        ("rrr" + "bbbbrrrrr" * 50, ["confirmed"]),
        ("rrr" + "b" * 12, ["confirmed", "confirmed"]),
        ("b" * 50, ["confirmed"]),
        ("rrr" + "p" * 200 + "rrr", ["confirmed"]),
        ("r" * 100 + "h" * 40 + "r", ["confirmed"]),
        ("r" * 500 + "h" * 72, ["confirmed", "cleared"]),
        ("rrrhhhhhrrr", ["confirmed", "cleared", "confirmed"]),
        ("111" + "1191" * 20, ["confirmed"]),
        ("121" + "3" * 9, ["confirmed"]),
        ("111" + "3" * 9 + "6" * 9, ["confirmed", "spreading", "spreading"]),
        ("888hhhhh111333", ["confirmed", "cleared", "confirmed", "spreading"]),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_alerts_do_not_flap(pictures, events):
    assert watched(pictures)[1] == events


def test_blind_camera_ends_healthy_but_hides_no_disease():
    for pictures, state in (("h", "unknown"), ("rrr", "diseased")):
        standing, _ = watched(pictures)
        assert standing.state(NOW, RULES, failed=True) == state
        assert "camera is not working" in summary(standing, failure="camera_failed")
        assert standing.at(NOW + DAY, RULES) == (standing, [])
        later, (change,) = standing.at(NOW + DAY + 1, RULES)
        assert (change.event, later.state(NOW + DAY + 1, RULES)) == ("blind", state)
        assert later.at(NOW + 9 * DAY, RULES) == (later, [])
        assert "no usable picture since" in summary(later, NOW + DAY + 1)
        assert "healthy" not in summary(later, NOW + DAY + 1)


def test_one_picture_a_day_is_not_blindness():
    standing, _ = watched("h")
    assert standing.at(NOW + DAY + 60, AlertRules(interval=DAY)) == (standing, [])


def test_summary_is_dated_marked_short_and_translated():
    text = summary(CropState(confirmed={"x" * 300: 3}, last_usable=NOW), simulated=True)
    assert "Jan 2027" in text and "(simulated)" in text and len(text) == 255
    assert "roya" in summary(watched("rrr")[0], language="es")


@given(st.text("hraunp159", max_size=60))
def test_declined_pictures_change_nothing_and_alerts_follow_the_state(pictures):
    usable = "".join(letter for letter in pictures if letter not in "unp")
    standing, events = watched(pictures)
    assert (standing, events) == watched(usable)
    assert (standing.state(NOW, RULES) == "diseased") == (events[-1:] not in ([], ["cleared"]))
    if standing.state(NOW, RULES) == "healthy":
        assert "h" in usable[-2:]
