from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.advice import AdviceOverrides, load_language
from edge.daemon.alerts import DAY_SECONDS, AlertRules
from edge.daemon.summary import SummaryWriter
from edge.mqtt.crop_state import CropState
from edge.vision.diagnosis import Tiles
from tests.device import make_diagnosis

NOW = 1_800_000_000.0
RULES = AlertRules()
RUST = make_diagnosis("diseased", "bean_rust")
# A digit is a scan in which that many tenths of the leaf tiles show rust.
PICTURES = {
    "h": make_diagnosis("healthy"),
    "r": RUST,
    "a": make_diagnosis("diseased", "angular_leaf_spot"),
    "b": make_diagnosis("diseased", "bean_rust", "angular_leaf_spot"),
    "u": make_diagnosis("unsure"),
    "f": replace(make_diagnosis("unsure"), reason="unfamiliar"),
    "n": make_diagnosis("no_leaf"),
    "p": make_diagnosis("poor_image"),
} | {str(tenths): replace(RUST, tiles=Tiles(10, 10, tenths, 0.3)) for tenths in range(1, 10)}


def apply_pictures(pictures):
    """Return the crop's state and the alerts after these pictures, each given by its key in PICTURES."""
    crop, events = CropState(), []
    for letter in pictures:
        crop, alerts = RULES.apply_diagnosis(crop, PICTURES[letter], NOW)
        events += [alert.event for alert in alerts]
    return crop, events


def summarise(crop, now=NOW, failure=None, language="en", simulated=False):
    writer = SummaryWriter(load_language(language), AdviceOverrides(), "bean", simulated=simulated)
    return writer.describe_crop(crop, now, RULES, failure)


@pytest.mark.parametrize(
    ("pictures", "state", "words"),
    [
        ("", "unknown", "no usable picture yet"),
        ("ufnp", "unknown", "no usable picture yet"),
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
    crop, _ = apply_pictures(pictures)
    assert RULES.judge(crop, NOW) == state
    assert summarise(crop).endswith(f": {words}.")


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
    assert apply_pictures(pictures)[1] == events


def test_blind_camera_ends_healthy_but_hides_no_disease():
    for pictures, state in (("h", "unknown"), ("rrr", "diseased")):
        crop, _ = apply_pictures(pictures)
        assert RULES.judge(crop, NOW, failed=True) == state
        assert "camera is not working" in summarise(crop, failure="camera_failed")
        assert RULES.apply_time(crop, NOW + DAY_SECONDS) == (crop, [])
        later, (alert,) = RULES.apply_time(crop, NOW + DAY_SECONDS + 1)
        assert (alert.event, RULES.judge(later, NOW + DAY_SECONDS + 1)) == ("blind", state)
        assert RULES.apply_time(later, NOW + 9 * DAY_SECONDS) == (later, [])
        assert "no usable picture since" in summarise(later, NOW + DAY_SECONDS + 1)
        assert "healthy" not in summarise(later, NOW + DAY_SECONDS + 1)


def test_one_picture_a_day_is_not_blindness():
    crop, _ = apply_pictures("h")
    assert AlertRules(interval=DAY_SECONDS).apply_time(crop, NOW + DAY_SECONDS + 60) == (crop, [])


def test_summary_is_dated_marked_short_and_translated():
    text = summarise(CropState(confirmed={"x" * 300: 3}, last_usable=NOW), simulated=True)
    assert "Jan 2027" in text and "(simulated)" in text and len(text) == 255
    assert "roya" in summarise(apply_pictures("rrr")[0], language="es")


@given(st.text("hraunp159", max_size=60))
def test_declined_pictures_change_nothing_and_alerts_follow_the_state(pictures):
    usable = "".join(letter for letter in pictures if letter not in "unp")
    crop, events = apply_pictures(pictures)
    assert (crop, events) == apply_pictures(usable)
    assert (RULES.judge(crop, NOW) == "diseased") == (events[-1:] not in ([], ["cleared"]))
    if RULES.judge(crop, NOW) == "healthy":
        assert "h" in usable[-2:]


def test_day_of_unfamiliar_leaves_is_blindness():
    crop, _ = apply_pictures("h")
    later = NOW + DAY_SECONDS + 1
    crop, _ = RULES.apply_diagnosis(crop, PICTURES["f"], later)
    crop, alerts = RULES.apply_time(crop, later)
    assert ([alert.event for alert in alerts], RULES.judge(crop, later)) == (["blind"], "unknown")
