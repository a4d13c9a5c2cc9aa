"""A data set that any network can learn at once: each label is a colour."""

import numpy as np

from edge.vision.photo import encode_jpeg


def write_colours(folder, colours, *, per_class, side):
    """Write a class folder for each label in `colours`, which maps labels to RGB values."""
    rng = np.random.default_rng(0)
    for label, colour in colours.items():
        (folder / label).mkdir()
        for number in range(per_class):
            blotches = rng.integers(-20, 20, (8, 8, 1)).repeat(side // 8, 0).repeat(side // 8, 1)
            (folder / label / f"{number}.jpg").write_bytes(encode_jpeg((blotches + colour).astype(np.uint8)))
    return folder
