"""Making photo files and folders of any kind, and comparing pictures."""

import errno
import io
import os
import struct
import zlib
from unittest import mock

import numpy as np
import pillow_heif
from PIL import Image


def encode(image, kind, **options):
    file = io.BytesIO()
    if kind == "HEIF":  # Saving through Pillow would register the HEIF plugin, which `read_photo` must do itself.
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def mean_difference(a, b):
    return np.abs(a.astype(int) - b).mean()


def make_png_header(width, height):
    """Return an RGB PNG that claims this size but holds one pixel, so that decoding it would fail."""
    content = bytearray(encode(Image.new("RGB", (1, 1)), "PNG"))
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


def deny_listing(folder):
    """Make one folder unreadable for the length of a `with` block. Permissions would not stop root."""
    scandir = os.scandir

    def refuse(path):
        if str(path) == str(folder):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return scandir(path)

    return mock.patch("os.scandir", refuse)
