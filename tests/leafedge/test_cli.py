"""The command line on a machine that is in a bad state."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run_leafedge(*arguments, stdout=subprocess.PIPE):
    command = [sys.executable, "-m", "leafedge", *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, cwd=ROOT)


@pytest.fixture
def broken_opencv(tmp_path, monkeypatch):
    """It fails as one built for another numpy does: it prints a traceback, and then raises."""
    (tmp_path / "cv2.py").write_text("import os; os.write(2, b'Traceback'); raise AttributeError('_ARRAY_API')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


@pytest.mark.parametrize(
    ("arguments", "status", "start"),
    [
        (["doctor"], 1, "FAIL  libraries  OpenCV cannot be loaded (_ARRAY_API); in leafedge's environment run `pip"),
        (["diagnose", "leaf.jpg"], 1, "Error: OpenCV cannot be loaded"),
        (["diagnose", "--help"], 0, "Usage: leafedge diagnose"),
        (["recipes"], 0, "agrix-senet"),
    ],
)
def test_broken_opencv_stops_only_what_needs_it(broken_opencv, arguments, status, start):
    result = run_leafedge(*arguments)
    assert result.returncode == status
    assert (result.stderr + result.stdout).startswith(start)


@pytest.mark.parametrize("argument", ["--help", "recipes"])
def test_full_stdout_is_one_line(argument):
    with Path("/dev/full").open("w") as full:
        result = run_leafedge(argument, stdout=full)
    assert result.returncode == 1
    assert result.stderr == "Error: the output cannot be written (No space left on device); free some space\n"
