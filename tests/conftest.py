"""Drawn photos, and one small network trained and converted on them, shared by the whole test run."""

import logging

import numpy as np
import pytest
from hypothesis import settings

from edge.cameras.drawing import write_class_folders
from tests.cli import leafedge

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file's tests on one worker. The files that use `run` share one, so that it is trained only once."""
    files_using_run = {item.path for item in items if "run" in item.fixturenames}
    for item in items:
        group = "trained" if item.path in files_using_run else f"{item.path.parent.name}-{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(autouse=True)
def reset_log_level():
    """Reset the log level, which a command that an earlier test ran in this process may have raised."""
    logging.getLogger("edge").setLevel(logging.NOTSET)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """A data set of drawn leaves, with train, val and test folders."""
    folder = tmp_path_factory.mktemp("data") / "drawn"
    for seed, (part, count) in enumerate({"train": 100, "val": 20, "test": 10}.items()):
        write_class_folders(folder / part, per_class=count, seed=seed, side=300)
    return folder


@pytest.fixture(scope="session")
def run(drawn, tmp_path_factory):
    """The run folder of a network trained on `drawn`."""
    folder = tmp_path_factory.mktemp("runs") / "run"
    leafedge("train", drawn, "--out", folder, "--size", 160, "--epochs", 8)
    return folder


@pytest.fixture(scope="session")
def model(run, tmp_path_factory):
    """The path of the model file converted from `run`."""
    path = tmp_path_factory.mktemp("models") / "drawn.tflite"
    leafedge("convert", run, "--out", path)
    return path
