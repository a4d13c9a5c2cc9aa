import numpy as np
import pytest

from edge.errors import ConfigError
from tests.cli import leafedge
from trainer.data.preprocess import Preprocess
from trainer.networks import NETWORKS
from trainer.recipes import bundled_recipes, load_recipe
from trainer.recipes.schema import Schedule
from trainer.training.optimizer import learning_rate


@pytest.mark.parametrize("name", bundled_recipes())
def test_a_printed_recipe_reads_back_the_same(name, tmp_path):
    (tmp_path / "mine.yaml").write_text(leafedge("recipes", name).stdout)
    recipe = load_recipe(str(tmp_path / "mine.yaml"))
    assert recipe == load_recipe(name)
    assert set(recipe.network.split("+")) <= set(NETWORKS)


def test_changes_lie_over_the_recipe_key_by_key():
    changes = ["schedule.rate=3e-4", "size=[256, 128]", "prune=0.5", "stop_after=null", "augment.flips=false"]
    recipe = load_recipe("multilabel-vit", changes, {"epochs": 2})
    assert (recipe.schedule.rate, recipe.schedule.decay, recipe.input_size) == (3e-4, "plateau", (256, 128))
    assert (recipe.prune, recipe.stop_after, recipe.augment.flips, recipe.epochs) == (0.5, None, False, 2)
    assert load_recipe(None, ["prune=auto"]).prune == "auto"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("augment.blurr=1", "unknown key 'augment.blurr'; did you mean 'blur'"),
        ("epochs=0", "epochs is '0'; it must be a whole number, at least 1"),
        ("schedule.decay=linear", "cosine or exponential"),
        ("size=8", "from 32 to 2048"),
        ("schedule=1", "a section"),
        ("epochs", "KEY=VALUE"),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(change, message):
    with pytest.raises(ConfigError, match=message):
        load_recipe(None, [change])


def test_the_rate_ramps_holds_and_decays_scaled_by_replicas():
    schedule = Schedule(rate=1e-3, start=1e-5, ramp=0.2, hold=0.2, decay="exponential", floor=4e-5)
    rates = [learning_rate(schedule, progress, [], replicas=4) for progress in (0, 0.2, 0.4, 0.7, 1)]
    assert rates == pytest.approx([1e-5, 4e-3, 4e-3, 4e-4, 4e-5])


def test_the_rate_halves_on_each_plateau_down_to_its_floor():
    schedule = Schedule(rate=1e-3, ramp=0, decay="plateau", patience=2, floor=2e-4)
    losses = [3, 2, 2, 2, 1, 1, 1, 1, 1]
    rates = [learning_rate(schedule, 0.5, losses[:epochs]) for epochs in (3, 4, 6, 7, 9)]
    assert rates == pytest.approx([1e-3, 5e-4, 5e-4, 2.5e-4, 2e-4])


def test_each_filter_does_its_job(rng):
    step = np.full((32, 32, 3), 60, np.uint8)
    step[:, 16:] = 200
    noisy = (step + rng.integers(0, 12, step.shape)).astype(np.uint8)
    assert Preprocess()(noisy) is noisy
    for smoother in (Preprocess(blur=3), Preprocess(denoise=10)):
        assert smoother(noisy)[:, :12].std() < noisy[:, :12].std() / 2
    assert set(np.unique(Preprocess(gain=2, lift=-130)(step))) == {0, 255}
    assert set(np.flatnonzero(Preprocess(edges=True)(step)[8, :, 0] == 255)) in ({15}, {16})
