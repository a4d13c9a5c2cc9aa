import numpy as np

from edge.cameras.drawing import draw_leaf
from edge.vision.card import Task
from edge.vision.framing import Framing
from tests.trainer.data.drawn_sets import save_photo
from trainer.data.dataset import Dataset
from trainer.data.loader import EpochPlan, load_training_batches
from trainer.data.synthetic import add_damage
from trainer.recipes.schema import Augment, TrainingConfig

TASK = Task(labels=("healthy", "rust", "background"), healthy=("healthy",), background=("background",))
NO_AUGMENTATION = dict.fromkeys(Augment.__struct_fields__, 0)


def load_epoch(folder, **augment):
    """Load 120 flat photos: healthy ones are green, rusty ones red, and backgrounds blue."""
    colours = np.array([(0, 200, 0), (200, 0, 0), (0, 0, 200)], np.uint8)
    photos = [save_photo(folder / f"{label}.png", np.full((32, 32, 3), colours[label])) for label in range(3)]
    dataset = Dataset(tuple(photos * 40), TASK.labels, np.tile(np.eye(3, dtype=bool), (40, 1)))
    config = TrainingConfig(batch=12, augment=Augment(**NO_AUGMENTATION | augment))
    batches = load_training_batches(EpochPlan.each_once(dataset), TASK, Framing((32, 32), "pad"), config, 0)
    images, rows = zip(*batches, strict=True)
    return np.concatenate(images), np.concatenate(rows)


def test_outliers_are_added_to_an_epoch_and_displace_no_photo(tmp_path):
    _, rows = load_epoch(tmp_path, outliers=0.2)
    assert np.bincount(rows).tolist() == [1] * 120 + [24]


def test_a_background_photo_is_no_neighbour_and_gets_none(tmp_path):
    images, rows = load_epoch(tmp_path, neighbours=1)
    is_background = rows % 3 == 2
    assert images[is_background][..., :2].max() == 0
    assert not ((images[~is_background][..., 2] > 100) & (images[~is_background][..., :2].max(axis=-1) < 20)).any()
    assert images[rows % 3 == 1][..., 1].max() > 100


def test_made_up_damage_shows_on_the_leaf_and_spares_a_grey_ground(rng):
    leaf = np.pad(draw_leaf(rng, size=(160, 160)).pixels, ((30, 30), (30, 30), (0, 0)), constant_values=150)
    for _ in range(20):
        change = np.abs(add_damage(leaf, rng).astype(int) - leaf).max(axis=2)
        assert change[:20].max() <= 1
        assert (change > 15).mean() > 0.002
