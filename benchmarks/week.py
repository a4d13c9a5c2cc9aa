"""Counts a mounted camera's alerts: in a healthy week, and in the days after one diseased leaf joins the same scene.

Each scene is a mosaic of twelve bean photos. It has changing light and weather, sways, grows, is passed by people, and
is knocked aside once. The model, the scan and the alert rules have their default settings.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.measuring import at_least, count_true, print_table, print_targets
from benchmarks.scanning import LEAVES_PER_MOSAIC, make_test_mosaic, read_leaves
from edge.daemon.alerts import DAY_SECONDS, AlertRules
from edge.daemon.repeats import make_fingerprint
from edge.mqtt.crop_state import CropState
from edge.vision.photo import Pixels
from leafedge import Diagnoser
from tests.season import simulate_light
from trainer.data.distractors import draw_pole
from trainer.data.lighting import add_haze

FRAME_SIZE = (1024, 768)
HEALTHY_DAYS = 7
DISEASED_DAYS = 3
GROWTH_PER_DAY = 0.008
MAX_KNOCK = 0.08
"""A share of the frame."""
PASSER_BY_PROBABILITY = 0.02
MISTY_DAY_PROBABILITY = 0.2
MIST_CLEARS_HOUR = 10
DISEASE_ALERTS = ("confirmed", "spreading")


class SceneResult(NamedTuple):
    healthy_week: list[str]
    """The alerts of the healthy week."""
    first_day: list[str]
    later_days: list[str]
    healthy_answers: Counter[str]


def film_scene(scene: Pixels, times: list[float], knock: tuple[float, np.ndarray], seed: int) -> Iterator[Pixels]:
    """Yield what the camera sees at each time. `knock` says when it is moved, and how far."""
    width, height = FRAME_SIZE
    for now in times:
        rng = np.random.default_rng([seed, int(now)])
        day, hour = divmod(now / 3600, 24)
        zoom = width / scene.shape[1] * (1 + GROWTH_PER_DAY * now / DAY_SECONDS)
        shift = (np.array(FRAME_SIZE) - zoom * np.array(scene.shape[1::-1])) / 2 + (now >= knock[0]) * knock[1]
        placement = np.column_stack([zoom * np.eye(2), shift])
        frame = cv2.warpAffine(scene, placement, FRAME_SIZE, borderMode=cv2.BORDER_REFLECT)
        if rng.random() < PASSER_BY_PROBABILITY:
            draw_pole(
                frame, rng.uniform(0, FRAME_SIZE), rng.normal(np.pi / 2, 0.2), height * rng.uniform(0.1, 0.3), rng
            )
        if hour < MIST_CLEARS_HOUR and np.random.default_rng([seed, int(day)]).random() < MISTY_DAY_PROBABILITY:
            frame = add_haze(frame, 0.4 * min((MIST_CLEARS_HOUR - hour) / 3, 1), 210)
        is_night = not 5.9 < hour < 18.1  # A dark frame is declined at any size, and a small one is quicker to draw.
        yield simulate_light(frame[::3, ::3] if is_night else frame, now, rng)


@cache
def load(data: Path, part: str) -> tuple[Diagnoser, list[Pixels], list[Pixels]]:
    cv2.setNumThreads(1)
    return Diagnoser("beans"), *read_leaves(data, part)


def simulate_scene(data: Path, part: str, interval: float, seed: int) -> SceneResult:
    diagnoser, healthy, diseased = load(data, part)
    rng = np.random.default_rng(seed)
    leaves = [healthy[index] for index in rng.choice(len(healthy), LEAVES_PER_MOSAIC, replace=False)]
    knock = (rng.uniform(1, HEALTHY_DAYS) * DAY_SECONDS, rng.uniform(-MAX_KNOCK, MAX_KNOCK, 2) * FRAME_SIZE)
    rules = AlertRules(interval=interval, card=diagnoser.card)
    crop = CropState()
    answers: Counter[str] = Counter()

    def watch(first_day: int, last_day: int) -> list[str]:
        nonlocal crop
        scene = make_test_mosaic(leaves, np.random.default_rng(seed))
        times = np.arange(first_day * DAY_SECONDS, last_day * DAY_SECONDS, interval).tolist()
        alerts = []
        for now, frame in zip(times, film_scene(scene, times, knock, seed), strict=True):
            diagnosis = diagnoser.diagnose(frame)
            answers[diagnosis.reason or diagnosis.status] += 1
            crop, from_picture = rules.apply_diagnosis(crop, diagnosis, now, fingerprint=make_fingerprint(frame))
            crop, from_time = rules.apply_time(crop, now)
            alerts += [alert.event for alert in from_picture + from_time]
        return alerts

    healthy_week = watch(0, HEALTHY_DAYS)
    healthy_answers = answers.copy()
    leaves[rng.integers(LEAVES_PER_MOSAIC)] = diseased[rng.integers(len(diseased))]
    first_day = watch(HEALTHY_DAYS, HEALTHY_DAYS + 1)
    return SceneResult(healthy_week, first_day, watch(HEALTHY_DAYS + 1, HEALTHY_DAYS + DISEASED_DAYS), healthy_answers)


def count_disease_alerts(alerts: list[str]) -> int:
    return sum(alert in DISEASE_ALERTS for alert in alerts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the set beans")
    parser.add_argument("--part", choices=["val", "test"], default="test", help="choose on val, and report on test")
    parser.add_argument("--scenes", type=int, default=100)
    parser.add_argument("--interval", type=float, default=1800, help="seconds between pictures")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        simulate = partial(simulate_scene, arguments.data, arguments.part, arguments.interval)
        results = list(pool.map(simulate, range(arguments.scenes)))

    histories = Counter(tuple(", ".join(alerts) or "none" for alerts in result[:3]) for result in results)
    header = ("Alerts in the healthy week", "On the first diseased day", "On the next two", "Scenes")
    print_table(header, [(*history, count) for history, count in histories.most_common()])
    print(f"Pictures in the healthy weeks: {dict(sum((result.healthy_answers for result in results), Counter()))}\n")
    false_alerts = sum(count_disease_alerts(result.healthy_week) for result in results)
    alerted_once = count_true(
        count_disease_alerts(result.first_day) == 1 and not count_disease_alerts(result.later_days)
        for result in results
    )
    print_targets(
        [
            ("False alerts of disease: at most 1 in 100 weeks", false_alerts, false_alerts <= len(results) / 100),
            at_least("One diseased leaf gives exactly one alert, within a day", alerted_once, 0.95),
        ]
    )


if __name__ == "__main__":
    main()
