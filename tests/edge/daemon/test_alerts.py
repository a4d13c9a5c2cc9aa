import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.advice import AdviceOverrides, load_language
from edge.daemon.alerts import DAY_SECONDS, AlertEvent
from edge.daemon.summary import SummaryWriter
from edge.mqtt.crop_state import CropState, Evidence
from tests.edge.daemon.sequences import NOW, RUST, SPOT, Sequence, make_days

HOUR = 12
"""The pictures in an hour, at the default interval."""


def summarise(run, failure=None, language="en", simulated=False):
    writer = SummaryWriter(load_language(language), AdviceOverrides(), "bean", simulated=simulated)
    return writer.describe_crop(run.crop, run.now, run.rules, failure)


def shorten(value):
    return value[:24] if isinstance(value, str) else ""


@pytest.mark.parametrize(
    ("pictures", "state", "reason", "words"),
    [
        ("", "unknown", "no_picture_yet", "no usable picture yet"),
        ("ufnp", "unknown", "no_picture_yet", "no usable picture yet"),
        ("h", "healthy", None, "the crop looks healthy"),
        ("r", "unknown", "suspected", "possible bean rust, not confirmed"),
        ("hr", "healthy", None, "the crop has looked healthy; possible bean rust, not confirmed"),
        ("hrr", "unknown", "suspected", "possible bean rust, not confirmed"),
        ("hra", "unknown", "suspected", "possible bean rust and angular leaf spot, not confirmed"),
        ("rrr", "diseased", None, "bean rust found"),
        ("rurdr", "diseased", None, "bean rust found"),
        ("rrhrr", "diseased", None, "bean rust found"),
        ("rrrhhhhrhhhh", "diseased", None, "bean rust found"),
        ("rrrhhhhh", "healthy", None, "the crop looks healthy"),
        ("rararara", "diseased", None, "bean rust and angular leaf spot found"),
        ("hhh" + "n" * 19, "healthy", None, "the crop looks healthy"),
        ("hhh" + "n" * 20, "unknown", "no_leaf", "the camera sees no leaves; check the camera"),
        ("hhh" + "nd" * 30 + "h", "unknown", "no_leaf", "the camera sees no leaves; check the camera"),
        ("hhh" + "n" * 141 + "hhh", "healthy", None, "the crop looks healthy"),
        ("n" * 141 + "hhh", "healthy", None, "the crop looks healthy"),
        ("hhh" + "t" * 30, "unknown", "too_far", "the leaves are too small to judge; move the camera closer"),
        ("hhh" + "p" * 30, "unknown", "poor_image", "the pictures are too poor to judge; check the camera"),
        ("hhh" + "di" * 100, "healthy", None, "the crop looks healthy"),
        ("f" * 30, "unknown", "unsuited", "the model does not suit this view"),
        ("nnnnh" * 9, "unknown", "unsuited", "the model does not suit this view"),
        ("hhh" + "u" * 30, "unknown", "changed", "the crop can no longer be judged; go and look"),
        ("rrr" + "n" * 30, "diseased", None, "bean rust found; the camera sees no leaves; check the camera"),
    ],
    ids=shorten,
)
def test_different_pictures_add_up(pictures, state, reason, words):
    run = Sequence(pictures)
    assert (run.state, run.reason) == (state, reason)
    assert summarise(run).endswith(f" {words}.")


@pytest.mark.parametrize(
    ("pictures", "events"),
    [
        ("hhr" * 50, []),
        ("rrr" + "hhhhr" * 20, ["confirmed"]),
        ("rrrrrrrrra" * 20, ["confirmed"]),
        ("rrr" + "bbbbrrrrr" * 20, ["confirmed"]),
        ("rrr" + "b" * 12, ["confirmed", "confirmed"]),
        ("b" * 50, ["confirmed"]),
        ("rrr" + "p" * 200 + "rrr", ["confirmed"]),
        ("r" * 100 + "h" * 40 + "r", ["confirmed"]),
        ("r" * 200 + "h" * 72, ["confirmed", "cleared"]),
        ("rrrhhhhhrrr", ["confirmed", "cleared", "confirmed"]),
        ("111" + "1191" * 20, ["confirmed"]),
        ("121" + "3" * 9, ["confirmed"]),
        ("111" + "3" * 9 + "6" * 9, ["confirmed", "spreading", "spreading"]),
        ("888hhhhh111333", ["confirmed", "cleared", "confirmed", "spreading"]),
        ("n" * 70 + "rrr" + "n" * 70, []),
        ("n" * 70 + "r" * 9, ["confirmed"]),
        ("hhh" + "u" * 200, ["check changed"]),
        ("hhu" * 90, []),
        ("nnnnnnnnnr" * 25, ["check possible_disease"]),
    ],
    ids=shorten,
)
def test_alerts_from_different_pictures(pictures, events):
    assert Sequence(pictures).events == events


@pytest.mark.parametrize(
    ("pictures", "events"),
    [
        ("h" + "r" * (3 * HOUR - 1), []),
        ("h" + "r" * 3 * HOUR, ["confirmed"]),
        (("h" * 10 * HOUR + "r" * 2 * HOUR) * 4, []),
        (("h" * 6 * HOUR + "r" * 6 * HOUR) * 4, ["confirmed"]),
        ("r" * 12 * HOUR + "h" * (20 * HOUR - 1), ["confirmed"]),
        ("r" * 12 * HOUR + "h" * 20 * HOUR, ["confirmed", "cleared"]),
        ("r" * 12 * HOUR + ("h" * 30 + "r") * 12, ["confirmed", "cleared"]),
        ("rra" * 150, ["confirmed"]),
        ("rrs" * 150, ["confirmed", "confirmed"]),
        ("hru" * 150, ["confirmed"]),
        ("hhh" + "u" * (3 * HOUR - 1), []),
        ("hhh" + "u" * 3 * HOUR, ["check changed"]),
        (("n" * 10 * HOUR + "r" * 2 * HOUR) * 4, ["check possible_disease"]),
        ("1" * 4 * HOUR + "4" * 2 * HOUR + "1" * 2 * HOUR, ["confirmed"]),
        ("1" * 4 * HOUR + "4" * 3 * HOUR, ["confirmed", "spreading"]),
    ],
    ids=shorten,
)
def test_alerts_from_a_fixed_camera(pictures, events):
    assert Sequence(pictures, fixed=True).events == events


@pytest.mark.parametrize("interval", [0, 1, 300, 3600, DAY_SECONDS])
def test_different_pictures_are_counted_at_any_interval(interval):
    run = Sequence("hh" + "rr", interval=interval)
    assert run.events == []
    assert run.show("r").events == ["confirmed"]
    assert run.show("h" * 12).events == ["confirmed", "cleared"]
    assert run.show("n" * 30).state == "unknown"


@pytest.mark.parametrize("interval", [30, 300, 1800])
def test_fixed_camera_confirms_after_three_hours_at_any_interval(interval):
    run = Sequence("h" + "r" * (3 * 3600 // interval - 1), fixed=True, interval=interval)
    assert run.events == []
    assert run.show("r").events == ["confirmed"]


def test_healthy_weeks_are_quiet_and_a_diseased_leaf_gives_one_alert_within_a_day():
    rng = np.random.default_rng(0)
    false_alerts = found = 0
    for week in range(20):
        run = Sequence(make_days(rng, 7, 1200, 0.03, 1500), fixed=True, interval=1200)
        false_alerts += len(run.alerts)
        share = 0.9 if week % 4 else 0.5
        first_day = run.show(make_days(rng, 1, 1200, share, 1500)).events
        found += first_day == run.show(make_days(rng, 3, 1200, share, 1500)).events == ["confirmed"]
    assert false_alerts == 0 and found >= 19


def test_stray_answers_among_other_things_fade():
    run = Sequence(("n" * 23 + "r" + "n" * 23) * 3, interval=0)
    assert (run.events, run.crop.diseases, run.reason) == ([], {}, "no_leaf")


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("refusal", "nf")
def test_model_that_declines_most_pictures_confirms_nothing_but_hides_nothing(fixed, refusal):
    pictures = np.random.default_rng(1).choice([refusal, "r"], 500, p=[0.82, 0.18])
    run = Sequence(pictures, fixed=fixed)
    assert run.alerts == [AlertEvent("check", (RUST,), "possible_disease")]
    assert run.crop.visibility.unsuited and run.reason == "unsuited"
    assert run.show("h" * 12 * HOUR).state == "healthy"


@pytest.mark.parametrize("fixed", [False, True])
def test_each_disease_ends_by_itself_and_can_return(fixed):
    run = Sequence("r" * 40 + "a" * 1000, fixed=fixed)
    assert run.alerts == [
        AlertEvent(*pair) for pair in [("confirmed", (RUST,)), ("confirmed", (SPOT,)), ("cleared", (RUST,))]
    ]
    assert (run.state, run.crop.confirmed) == ("diseased", (SPOT,))
    assert run.show("r" * 12 * HOUR).crop.confirmed[-1] == RUST


def test_blind_camera_ends_healthy_but_hides_no_disease():
    for pictures, state in (("h", "unknown"), ("rrr", "diseased")):
        run = Sequence(pictures)
        assert run.rules.judge(run.crop, run.now, "camera_failed") == state
        assert "camera is not working" in summarise(run, failure="camera_failed")
        assert "blind" not in run.show("d" * 24 * HOUR).events
        assert run.show("d" * 48 * HOUR).events.count("blind") == 1
        assert run.state == state
        assert "no usable picture since" in summarise(run) and "healthy" not in summarise(run)


def test_one_picture_a_day_is_not_blindness():
    run = Sequence("h", interval=DAY_SECONDS)
    assert run.rules.apply_time(run.crop, run.now + DAY_SECONDS + 60) == (run.crop, [])


def test_summary_is_dated_marked_short_and_translated():
    run = Sequence()
    run.crop = CropState(diseases={"x" * 300: Evidence(confirmed=True)}, last_usable=NOW)
    text = summarise(run, simulated=True)
    assert "Jan 2027" in text and "(simulated)" in text and len(text) == 255
    assert "roya" in summarise(Sequence("rrr"), language="es")


RUNS = st.lists(st.tuples(st.sampled_from("hreabunptd159"), st.sampled_from([1, 2, 3, 25])), max_size=12)


@given(RUNS, st.booleans(), st.sampled_from([0, 300, 3600]))
def test_alerts_follow_the_state_whatever_the_pictures(runs, fixed, interval):
    pictures = "".join(letter * count for letter, count in runs)
    run = Sequence(pictures, fixed=fixed, interval=interval)
    announced = set()
    for alert in run.alerts:
        if alert.event == "confirmed":
            assert not announced & set(alert.labels)
            announced |= set(alert.labels)
        elif alert.event == "cleared":
            assert announced >= set(alert.labels)
            announced -= set(alert.labels)
    assert announced == set(run.crop.confirmed) and (run.state == "diseased") == bool(announced)
    if run.state == "healthy":
        assert "h" in pictures and set(pictures.replace("d", "")[-20:]) - set("unpt")
    assert msgspec.json.decode(msgspec.json.encode(run.crop), type=CropState) == run.crop
    diseases = run.crop.diseases
    after_night = diseases, run.show("d").crop.visibility
    assert (run.show("di").crop.diseases, run.crop.visibility) == after_night
