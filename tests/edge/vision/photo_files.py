"""Saving a picture in any format, and comparing pictures."""

import io

import numpy as np
import pillow_heif


def encode(image, kind, **options):
    file = io.BytesIO()
    if kind == "HEIF":  # Saving through Pillow would register the HEIF plugin, which `read_photo` must do itself.
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def mean_difference(a, b):
    return np.abs(a.astype(int) - b).mean()
