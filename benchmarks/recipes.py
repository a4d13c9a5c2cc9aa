"""Trains each published method briefly, then reloads and evaluates it. DATA has the folders `beans` and `coffee`."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks.measuring import print_table

TRIALS = (
    ("agrix-senet", "beans", "--size 128 --epochs 2"),
    ("multilabel-efficientnet", "coffee", "--size 192x96 --epochs 3 --set freeze=0.34"),
    ("multilabel-vit", "coffee", "--size 128x64 --epochs 2 --set freeze=1 --set schedule.rate=0.003"),
    ("sunflower-hybrid", "beans", "--size 64 --epochs 2 --weights random"),
    ("sunflower-hybrid", "beans", "--size 150 --epochs 2 --arch mobilenet-v2"),
    ("xception-densenet", "beans", "--size 96 --epochs 2 --weights random+imagenet"),
    ("sanet", "beans", "--size 96 --epochs 2 --set folds=2"),
)


def run_command(*arguments: object) -> bytes:
    """Return the output of `leafedge ARGUMENTS`. It gets its own process, which frees a large network's memory."""
    command = [sys.executable, "-m", "leafedge", *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path, help="a folder for the runs; finished ones are not trained again")
    arguments = parser.parse_args()
    rows = []
    for number, (recipe, crop, options) in enumerate(TRIALS):
        run = arguments.runs / f"{number}-{recipe}"
        data = arguments.data / crop
        if not (run / "report.json").exists():
            run_command("train", data, "--out", run, "--recipe", recipe, *options.split())
        result = json.loads(run_command("evaluate", run, data, "--json"))
        rows.append((f"`{recipe}`", crop, f"`{options}`", f"{result['accuracy']:.1%}", f"{result['macro_f1']:.2f}"))
    print_table(("Recipe", "Data", "Changes", "Test accuracy", "Macro F1"), rows)


if __name__ == "__main__":
    main()
