import io
import struct

import numpy as np
import pytest
from PIL import Image

from edge.cameras.drawing import draw_leaf
from edge.errors import PhotoTooLargeError
from edge.vision import photo_memory
from edge.vision.photo import open_photo, read_photo
from edge.vision.photo_memory import estimate_bytes
from tests.edge.vision.photo_files import encode, make_png_header, mean_difference

LEAF = Image.fromarray(draw_leaf(np.random.default_rng(1), ["bean_rust"], size=(160, 96), at=(0.2, 0.25)).pixels)
SMALLEST_BOARD_BYTES = 130 * 10**6


def make_jpeg_header(width, height, **options):
    content = bytearray(encode(LEAF, "JPEG", **options))
    start = content.index(struct.pack(">BHH", 8, LEAF.height, LEAF.width))
    content[start + 1 : start + 5] = struct.pack(">HH", height, width)
    return bytes(content)


def estimate(content, reduction):
    with open_photo(content) as image:
        return estimate_bytes(image, reduction)


@pytest.mark.parametrize("size", [(8160, 6120), (16320, 12240)])
def test_phone_jpeg_fits_the_smallest_board(size):
    assert estimate(make_jpeg_header(*size), 8) < SMALLEST_BOARD_BYTES


def test_jpeg_of_several_scans_is_charged_for_its_coefficients():
    plain = make_jpeg_header(16320, 12240)
    one_colour_scan = plain[: plain.index(b"\xff\xda")] + b"\xff\xda\x00\x08\x01\x01\x00\x00\x3f\x00"
    for content in (make_jpeg_header(16320, 12240, progressive=True), one_colour_scan):
        assert estimate(content, 8) - estimate(plain, 8) == 3 * 16320 * 12240


@pytest.mark.parametrize(("size", "words"), [((8000, 6000), "48 megapixels need 200 MB"), ((10**6, 1), "a side is")])
def test_photo_that_does_not_fit_is_refused_from_its_header(size, words):
    with pytest.raises(PhotoTooLargeError, match=words):
        read_photo(make_png_header(*size), at_least=224, max_bytes=SMALLEST_BOARD_BYTES)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_photo_is_reduced_to_fit_only_if_its_reader_allows_a_reduction(kind):
    content = encode(LEAF, kind)
    budget = estimate(content, 2)
    assert read_photo(content, at_least=1000, max_bytes=budget).shape == (48, 80, 3)
    with pytest.raises(PhotoTooLargeError):
        read_photo(content, max_bytes=budget)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *(("PNG", mode) for mode in ("RGB", "RGBA", "LA", "P", "1", "I;16")),
        *(("TIFF", mode) for mode in ("RGB", "CMYK")),
        ("WEBP", "RGB"),
        ("HEIF", "RGB"),
    ],
)
def test_large_photo_reduced_in_strips_looks_like_the_whole_one_reduced(kind, mode, monkeypatch):
    monkeypatch.setattr(photo_memory, "_MAX_UNREDUCED_PIXELS", 0)
    monkeypatch.setattr(photo_memory, "_STRIP_PIXELS", 3000)
    image = LEAF.convert("L").convert(mode) if mode == "I;16" else LEAF.convert(mode)
    if mode == "I;16":  # Deep grey is stretched to its brightest pixel, which this patch keeps the same.
        image.paste(Image.new("L", (4, 4), 255).convert(mode))
    if mode.endswith("A"):
        image.putalpha(Image.linear_gradient("L").resize(image.size))
    exif = Image.Exif()
    exif[0x0112] = 6
    content = encode(image, kind, exif=exif.tobytes(), **{"transparency": 0} if mode == "P" else {})
    expected = np.asarray(Image.fromarray(read_photo(content)).reduce(2))
    assert mean_difference(read_photo(content, at_least=48), expected) < 4


def test_phone_jpeg_with_a_second_picture_is_reduced_as_it_is_decoded():
    file = io.BytesIO()
    LEAF.save(file, "MPO", save_all=True, append_images=[LEAF])
    assert read_photo(file.getvalue(), at_least=24).shape == (24, 40, 3)
