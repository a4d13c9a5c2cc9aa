"""The Python API that `import leafedge` gives."""

import inspect
import subprocess
import sys
from pathlib import Path

import click
import pytest

import leafedge
from leafedge.cli import main

ROOT = Path(__file__).parents[2]
RENAMED_OPTIONS = {"--from": "from_run", "--set": "overrides"}
"""`from` and `set` already mean something in Python."""


def run_python(program, *, without=()):
    """Run a program in a new process in which the modules in `without` cannot be imported, and return its output."""
    program = f"import sys; sys.modules.update(dict.fromkeys({without}))\n{program}"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=ROOT)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("name", ["train", "convert", "evaluate", "inspect"])
def test_every_option_of_a_command_is_a_keyword_of_its_function(name):
    command = main.get_command(click.Context(main), name)
    flags = {each.opts[0] for each in command.params if isinstance(each, click.Option) and not each.hidden}
    flags.discard("--json")  # It only chooses how the result is printed.
    keywords = {RENAMED_OPTIONS.get(flag, flag.removeprefix("--").replace("-", "_")) for flag in flags}
    assert keywords
    assert keywords - set(inspect.signature(getattr(leafedge, name)).parameters) == set()


def test_evaluate_returns_its_figures_and_raises_exported_errors(drawn):
    assert leafedge.evaluate("simulated", drawn).accuracy > 0.8
    with pytest.raises(leafedge.ModelError, match="no such model"):
        leafedge.evaluate("maize", drawn)


def test_import_needs_no_heavy_library():
    output = run_python("import leafedge; print(leafedge.__version__)", without=("numpy", "cv2", "tensorflow"))
    assert output.strip() == leafedge.__version__


def test_star_import_needs_no_training_library():
    output = run_python("from leafedge import *; print(Diagnoser.__name__)", without=("tensorflow", "keras", "scipy"))
    assert output.strip() == "Diagnoser"


@pytest.mark.parametrize(
    "call",
    [
        "train(data, out=out)",
        "convert(run, out=out + '.tflite')",
        "evaluate('simulated', data, report=out)",
        "inspect(data, report=out)",
    ],
)
def test_without_the_train_extra_the_error_names_it(call, drawn, tmp_path):
    program = f"""
import leafedge
data, out, run = {str(drawn)!r}, {str(tmp_path / "out")!r}, "tests/released/0.1.0/run"
try:
    leafedge.{call}
except leafedge.MissingDependencyError as error:
    print(error)
"""
    assert "needs the [train] extra" in run_python(program, without=("tensorflow", "keras", "matplotlib", "jinja2"))


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'trian'"):
        leafedge.trian  # noqa: B018
