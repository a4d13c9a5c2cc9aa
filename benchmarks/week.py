"""Counts the alerts in a week of changing light: on a healthy scene, and on the same scene with one diseased leaf."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import print_table, print_targets
from benchmarks.scanning import make_test_mosaic
from edge.daemon.alerts import DAY_SECONDS, AlertRules
from edge.mqtt.crop_state import CropState
from edge.vision.photo import Pixels, find_photos, read_photo
from leafedge import Diagnoser, Scan
from tests.season import simulate_light

LEAVES_PER_SCENE = 12
WEEK_SECONDS = 7 * DAY_SECONDS


class WeekResult(NamedTuple):
    crop: CropState
    diseased_of_usable: str
    alerts: list[str]


def simulate_week(
    diagnoser: Diagnoser, rules: AlertRules, scene: Pixels, crop: CropState, start: float, rng: np.random.Generator
) -> WeekResult:
    """Scan the scene at each interval of the week that begins at the time `start`."""
    statuses = []
    alerts = []
    for now in np.arange(start, start + WEEK_SECONDS, rules.interval).tolist():
        diagnosis = diagnoser.diagnose(simulate_light(scene, now, rng), scan=Scan())
        statuses.append(diagnosis.status)
        crop, from_picture = rules.apply_diagnosis(crop, diagnosis, now)
        crop, from_time = rules.apply_time(crop, now)
        alerts += [" ".join([alert.event, *alert.labels]) for alert in from_picture + from_time]
    diseased = statuses.count("diseased")
    return WeekResult(crop, f"{diseased}/{diseased + statuses.count('healthy')}", alerts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("leaves", type=Path, help="bean photos in class folders")
    parser.add_argument("--scenes", type=int, default=10)
    parser.add_argument("--interval", type=float, default=900)
    arguments = parser.parse_args()
    diagnoser = Diagnoser("beans")
    rules = AlertRules(interval=arguments.interval)
    photos = list(find_photos(arguments.leaves))
    healthy = [photo for photo in photos if photo.parent.name == "healthy"]
    diseased = [photo for photo in photos if photo not in healthy]
    rows = []
    quiet = 0
    alerted_once = 0
    for seed in range(arguments.scenes):
        rng = np.random.default_rng(seed)
        leaves = [read_photo(photo) for photo in rng.choice(healthy, LEAVES_PER_SCENE, replace=False)]
        added = rng.choice(diseased)
        scene = make_test_mosaic(leaves, np.random.default_rng(seed))
        first = simulate_week(diagnoser, rules, scene, CropState(), 0, rng)
        leaves[rng.integers(LEAVES_PER_SCENE)] = read_photo(added)
        scene = make_test_mosaic(leaves, np.random.default_rng(seed))
        second = simulate_week(diagnoser, rules, scene, first.crop, WEEK_SECONDS, rng)
        rows.append(
            (seed, first.diseased_of_usable, first.alerts, added.parent.name, second.diseased_of_usable, second.alerts)
        )
        if not first.alerts:
            quiet += 1
            alerted_once += len(second.alerts) == 1
    print_table(("Scene", "Healthy: diseased/usable", "Alerts", "Added", "Then: diseased/usable", "Alerts"), rows)
    print_targets(
        [
            ("A healthy week gives no alert", f"{quiet} of {len(rows)} scenes", quiet == len(rows)),
            ("A diseased leaf then gives exactly one", f"{alerted_once} of those", alerted_once == quiet),
        ]
    )


if __name__ == "__main__":
    main()
