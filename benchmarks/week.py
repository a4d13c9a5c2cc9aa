"""Alerts over a week of changing light: on a healthy scene, and on the same once a diseased leaf is added."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.field import mosaic
from benchmarks.measuring import print_table, print_targets
from edge.daemon.alerts import DAY, AlertRules, CropState
from edge.vision.photo import find_photos, read_photo
from leafedge import Diagnoser, Scan
from tests.season import lit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("leaves", type=Path, help="bean photos in class folders")
    parser.add_argument("--scenes", type=int, default=10)
    parser.add_argument("--interval", type=float, default=900)
    arguments = parser.parse_args()
    diagnoser, rules, rows = Diagnoser("beans"), AlertRules(interval=arguments.interval), []
    photos = list(find_photos(arguments.leaves))
    well = [photo for photo in photos if photo.parent.name == "healthy"]
    ill = [photo for photo in photos if photo not in well]
    for seed in range(arguments.scenes):
        rng = np.random.default_rng(seed)
        leaves, added = [read_photo(photo) for photo in rng.choice(well, 12, replace=False)], rng.choice(ill)
        standing, weeks = CropState(), []
        for week in range(2):
            if week:
                leaves[rng.integers(12)] = read_photo(added)
            scene, events, usable, diseased = mosaic(leaves, np.random.default_rng(seed)), [], 0, 0
            for now in np.arange(week * 7 * DAY, (week + 1) * 7 * DAY, rules.interval).tolist():
                diagnosis = diagnoser.diagnose(lit(scene, now, rng), scan=Scan())
                standing, changes = standing.after(diagnosis, now, rules)
                standing, more = standing.at(now, rules)
                events += [" ".join([change.event, *change.labels]) for change in changes + more]
                usable += diagnosis.status in ("healthy", "diseased")
                diseased += diagnosis.status == "diseased"
            weeks += [f"{diseased}/{usable}", events]
        rows.append((seed, weeks[0], weeks[1], added.parent.name, weeks[2], weeks[3]))
    print_table(("Scene", "Healthy: diseased/usable", "Alerts", "Added", "Then: diseased/usable", "Alerts"), rows)
    quiet, once = sum(not row[2] for row in rows), sum(not row[2] and len(row[5]) == 1 for row in rows)
    print_targets(
        [
            ("A healthy week gives no alert", f"{quiet} of {len(rows)} scenes", quiet == len(rows)),
            ("A diseased leaf then gives exactly one", f"{once} of those", once == quiet),
        ]
    )


if __name__ == "__main__":
    main()
