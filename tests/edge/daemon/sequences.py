"""Sequences of made-up pictures for the alert rules, with no model and no outbox."""

from dataclasses import replace

import numpy as np

from edge.daemon.alerts import AlertRules
from edge.daemon.repeats import make_fingerprint
from edge.mqtt.crop_state import CropState
from edge.vision.diagnosis import Diagnosis, Tiles
from tests.device import make_diagnosis

NOW = 1_800_000_000.0
RUST = "bean_rust"
SPOT = "angular_leaf_spot"


def diseased(*labels, place=(0.3, 0.3), affected=None):
    """Make a diagnosis whose diseases all show in one place. `affected` makes it a scan's."""
    heatmap = np.zeros((20, 20), np.float32)
    heatmap[int(20 * place[1]), int(20 * place[0])] = 1
    tiles = None if affected is None else Tiles(100, 100, round(100 * affected), 0.3)
    heatmaps = dict.fromkeys(labels, heatmap)
    return Diagnosis(None, "model", "bean", "diseased", list(labels), 0.9, {}, labels[0], place, heatmaps, tiles=tiles)


def declined(status, reason=None):
    return replace(make_diagnosis(status), reason=reason)


# A digit is a scan in which that many tenths of the leaf show rust.
PICTURES = {
    "h": make_diagnosis("healthy"),
    "r": diseased(RUST),
    "e": diseased(RUST, place=(0.8, 0.8)),
    "a": diseased(SPOT),
    "s": diseased(SPOT, place=(0.8, 0.8)),
    "b": diseased(RUST, SPOT),
    "u": declined("unsure"),
    "f": declined("unsure", "unfamiliar"),
    "n": declined("no_leaf"),
    "p": declined("poor_image", "blurred"),
    "t": declined("poor_image", "too_far"),
    "d": declined("poor_image", "dark"),
    "i": declined("poor_image", "strange_light"),
} | {str(tenths): diseased(RUST, affected=tenths / 10) for tenths in range(1, 10)}
_VIEWS = [make_fingerprint(noise) for noise in np.random.default_rng(0).integers(0, 256, (9, 32, 32, 3), np.uint8)]


class Sequence:
    """Feeds pictures to the rules. A `fixed` camera repeats one view, and otherwise each picture is a different one."""

    def __init__(self, pictures="", *, fixed=False, **settings):
        self.rules = AlertRules(**settings)
        self.fixed = fixed
        self.crop = CropState()
        self.now = NOW
        self.taken = 0
        self.alerts = []
        self.show(pictures)

    def show(self, pictures):
        """Take these pictures, each given by its key in PICTURES."""
        for letter in pictures:
            self.now += self.rules.interval
            self.taken += 1
            view = _VIEWS[0 if self.fixed else self.taken % len(_VIEWS)]
            picture = PICTURES[letter]
            identifier = f"a-{self.taken}"
            self.apply(
                self.rules.apply_diagnosis(self.crop, picture, self.now, fingerprint=view, identifier=identifier)
            )
            self.apply(self.rules.apply_time(self.crop, self.now))
        return self

    def apply(self, transition):
        self.crop, alerts = transition
        self.alerts += alerts

    @property
    def events(self):
        return [" ".join(filter(None, (alert.event, alert.reason))) for alert in self.alerts]

    @property
    def state(self):
        return self.rules.judge(self.crop, self.now)

    @property
    def reason(self):
        return self.rules.explain_unknown(self.crop, self.now, None)


def make_days(rng, days, interval, share, run_seconds, shown="r", otherwise="h"):
    """Return days that start at dawn. In runs of about `run_seconds`, a `share` of the daylight pictures is `shown`."""
    half_day = int(43200 / interval)
    switch = min(interval / run_seconds / (1 - share), 1)  # The chance that a picture is drawn afresh.
    letters = []
    showing = rng.random() < share
    for _ in range(days):
        for afresh, draw in rng.random((half_day, 2)).tolist():
            showing = draw < share if afresh < switch else showing
            letters.append(shown if showing else otherwise)
        letters.append("d" * half_day)
    return "".join(letters)
