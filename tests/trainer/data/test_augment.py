import msgspec
import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.vision.resize import resize
from trainer.data.augment import augment_photo
from trainer.recipes.schema import Augment

NO_AUGMENTATION = Augment(**dict.fromkeys(Augment.__struct_fields__, 0))


@pytest.mark.parametrize("size", [(96, 96), (128, 64)])
def test_without_augmentation_training_sees_what_the_device_sees(size, rng):
    pixels = draw_leaf(rng, ["bean_rust"], size=(150, 110)).pixels
    pixels[:20] = 255
    assert np.abs(augment_photo(pixels, size, NO_AUGMENTATION, rng).astype(int) - resize(pixels, size)).mean() < 0.5


@pytest.mark.parametrize("change", Augment.__struct_fields__)
def test_each_augmentation_changes_the_photo(change, rng):
    pixels = draw_leaf(rng, size=(224, 224)).pixels
    config = msgspec.structs.replace(NO_AUGMENTATION, **{change: 30 if change == "rotation" else 0.9})
    assert any(
        (augment_photo(pixels, (224, 224), config, rng, lambda: 255 - pixels) != pixels).mean() > 0.1 for _ in range(4)
    )
