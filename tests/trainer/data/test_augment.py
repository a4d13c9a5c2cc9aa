import msgspec
import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.vision.framing import Framing
from trainer.data.augment import augment_photo
from trainer.recipes.schema import Augment

NO_AUGMENTATION = Augment(**dict.fromkeys(Augment.__struct_fields__, 0))


@pytest.mark.parametrize("fit", ["pad", "stretch"])
@pytest.mark.parametrize("size", [(96, 96), (128, 64)])
def test_without_augmentation_training_sees_what_the_device_sees(size, fit, rng):
    pixels = draw_leaf(rng, ["bean_rust"], size=(144, 96)).pixels
    pixels[:20] = 255
    framing = Framing(size, fit)
    augmented = augment_photo(pixels, framing, NO_AUGMENTATION, rng)
    assert np.abs(augmented.astype(int) - framing.place(pixels)[0]).mean() < 0.5


@pytest.mark.parametrize("change", sorted(set(Augment.__struct_fields__) - {"outliers"}))
def test_each_augmentation_changes_the_photo(change, rng):
    pixels = np.pad(draw_leaf(rng, size=(164, 164)).pixels, ((30, 30), (30, 30), (0, 0)), constant_values=150)
    framing = Framing((224, 224), "stretch")
    config = msgspec.structs.replace(NO_AUGMENTATION, **{change: 30 if change == "rotation" else 0.9})
    assert any(
        (augment_photo(pixels, framing, config, rng, lambda: 255 - pixels) != pixels).mean() > 0.1 for _ in range(4)
    )
