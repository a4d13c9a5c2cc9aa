import pytest

from edge.errors import ConfigError
from tests.cli import leafedge
from trainer.networks import NETWORKS, build_network
from trainer.recipes import list_bundled_recipes, load_recipe


@pytest.mark.parametrize("name", list_bundled_recipes())
def test_a_printed_recipe_reads_back_the_same(name, tmp_path):
    (tmp_path / "shard.yaml").write_text(leafedge("recipes", name).stdout)
    recipe = load_recipe(str(tmp_path / "shard.yaml"))
    assert recipe == load_recipe(name)
    assert set(recipe.network.split("+")) <= set(NETWORKS)


def test_overrides_change_the_recipe_key_by_key():
    overrides = ["schedule.rate=3e-4", "size=[256, 128]", "prune=0.5", "stop_after=null", "augment.flips=false"]
    recipe = load_recipe("multilabel-vit", overrides, {"epochs": 2})
    assert (recipe.schedule.rate, recipe.schedule.decay, recipe.input_size) == (3e-4, "plateau", (256, 128))
    assert (recipe.prune, recipe.stop_after, recipe.augment.flips, recipe.epochs) == (0.5, None, False, 2)
    assert load_recipe(None, ["prune=auto"]).prune == "auto"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("augment.blurr=1", "unknown key 'augment.blurr'; did you mean 'blur'"),
        ("epochs=0", "epochs is '0'; it must be a whole number, at least 1"),
        ("schedule.decay=linear", "cosine or exponential"),
        ("size=8", "from 32 to 2048"),
        ("schedule=1", "a section"),
        ("epochs", "KEY=VALUE"),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(override, message):
    with pytest.raises(ConfigError, match=message):
        load_recipe(None, [override])


def test_every_bundled_recipe_is_listed_with_its_summary():
    lines = leafedge("recipes").stdout.splitlines()
    summaries = dict(line.split(maxsplit=1) for line in lines)
    assert list(summaries) == list(list_bundled_recipes())
    assert summaries["beans"].startswith("The bundled bean model")


@pytest.mark.parametrize(
    "name",
    ["agrix-senet", "multilabel-efficientnet", "multilabel-vit", "sanet", "sunflower-hybrid", "xception-densenet"],
)
def test_no_papers_recipe_balances_its_classes(name):
    assert load_recipe(name).balance == 0


def test_the_sunflower_networks_have_the_papers_counts_of_weights():
    baseline = build_network(load_recipe("sunflower-hybrid", ["network=cnn", "dense=128"]), 6)
    assert baseline.count_params() == 1_204_038
    dense = load_recipe("sunflower-hybrid").dense
    assert (8192 + 1) * dense + (dense + 1) * 6 == 409_956  # VGG19 gives 8,192 features at 150 px.
