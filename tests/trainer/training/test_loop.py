import numpy as np
import pytest

from trainer.networks.keras_file import load_keras
from trainer.run import Run, find_best_epoch
from trainer.train import train
from trainer.training.losses import SupervisedObjective


def train_small(data, out, epochs, overrides):
    return train(data, out=out, arch="cnn", size=32, epochs=epochs, overrides=overrides)


def test_freezing_trains_only_the_head(drawn, tmp_path):
    short = train_small(drawn / "test", tmp_path / "short", 1, {"freeze": 1, "schedule.rate": 0.01})
    long = train_small(drawn / "test", tmp_path / "long", 2, {"freeze": 1, "schedule.rate": 0.02})
    short_weights = load_keras(Run(short.folder).model).get_weights()
    long_weights = load_keras(Run(long.folder).model).get_weights()
    same = [np.array_equal(one, other) for one, other in zip(short_weights, long_weights, strict=True)]
    assert same == [True] * 6 + [False] * 2


def test_a_run_stops_when_it_no_longer_improves(drawn, tmp_path):
    overrides = {"stop_after": 2, "schedule": {"rate": 1e-30, "floor": 1e-30}}
    assert len(train_small(drawn / "test", tmp_path, 50, overrides).history) == 3


def test_the_saved_model_is_the_best_epoch(run):
    run = Run(run)
    settings = run.read_finished_settings()
    objective = SupervisedObjective(
        load_keras(run.model), run.read_photos("train"), run.read_photos("val"), settings.recipe, settings.task
    )
    loss, _ = objective.validate()
    assert loss == pytest.approx(settings.history[find_best_epoch(settings.history)].val_loss, abs=1e-3)
