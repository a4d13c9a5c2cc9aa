"""Whether model files give the same answers in another Python environment, such as one with tflite-runtime."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks.measuring import print_table


def answers(python: str, model: str, photos: Path) -> list[dict]:
    command = [python, "-m", "leafedge", "diagnose", str(photos), "--model", model, "--json"]
    return [
        json.loads(line) for line in subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the other environment's Python")
    parser.add_argument("photos", type=Path)
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()
    rows = []
    for model in arguments.models:
        pairs = list(
            zip(
                *(answers(python, model, arguments.photos) for python in (sys.executable, arguments.python)),
                strict=True,
            )
        )
        same = sum((ours["status"], ours["labels"]) == (theirs["status"], theirs["labels"]) for ours, theirs in pairs)
        apart = max(
            abs(score - theirs["scores"][label]) for ours, theirs in pairs for label, score in ours["scores"].items()
        )
        rows.append((Path(model).stem, f"{same} of {len(pairs)}", f"{apart:.3f}"))
    print_table(("Model", "Same answer", "Largest difference in a score"), rows)


if __name__ == "__main__":
    main()
