"""Checks whether model files give the same answers in another Python environment, such as one with tflite-runtime.

Both environments get the same input pixels, because versions of OpenCV round a resize differently.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measuring import print_table
from edge.vision.model_file import load_model
from edge.vision.photo import find_photos


def compute_scores(python: str, model: str, folder: str) -> np.ndarray:
    """Diagnose a folder with that Python interpreter, and return a row of scores for each photo."""
    command = [python, "-m", "leafedge", "diagnose", folder, "--model", model, "--json"]
    lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return np.array([list(json.loads(line)["scores"].values()) for line in lines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the other environment's Python")
    parser.add_argument("photos", type=Path)
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()
    rows = []
    for model in arguments.models:
        framing = load_model(model).card.framing
        with tempfile.TemporaryDirectory() as folder:
            for number, photo in enumerate(find_photos(arguments.photos)):
                Image.fromarray(framing.read(photo)).save(Path(folder, f"{number}.bmp"))
            ours = compute_scores(sys.executable, model, folder)
            theirs = compute_scores(arguments.python, model, folder)
        same = (ours.argmax(axis=1) == theirs.argmax(axis=1)).sum()
        rows.append((Path(model).stem, f"{same} of {len(ours)}", f"{np.abs(ours - theirs).max():.3f}"))
    print_table(("Model", "Same top label", "Largest difference in a score"), rows)


if __name__ == "__main__":
    main()
