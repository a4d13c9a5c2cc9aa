import os
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from edge.cameras.drawing import draw_leaf
from edge.errors import PhotoError
from edge.vision.photo import encode_jpeg, find_photos, read_photo
from tests.edge.vision.photo_files import encode, make_png_header, mean_difference

LEAF = draw_leaf(np.random.default_rng(1), ["bean_rust"], size=(160, 96), at=(0.2, 0.25)).pixels
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_read_turns_a_photo_upright(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(LEAF).transpose(STORED_AS[orientation])
    options = {} if kind == "TIFF" else {"quality": 95}
    assert mean_difference(read_photo(encode(stored, kind, exif=exif, **options)), LEAF) < 3


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        ("JPEG", "CMYK"),
        ("PNG", "RGBA"),
        ("PNG", "P"),
        ("BMP", "RGB"),
        ("TIFF", "RGB"),
        ("HEIF", "RGB"),
        ("AVIF", "RGB"),
    ],
)
def test_read_gives_rgb_for_any_format(kind, mode):
    image = Image.fromarray(LEAF)
    pixels = read_photo(encode(image.quantize() if mode == "P" else image.convert(mode), kind))
    assert pixels.dtype == np.uint8
    assert mean_difference(pixels, LEAF) < 5


def test_read_scales_sixteen_bit_grey_rather_than_clipping():
    ramp = Image.fromarray((np.arange(256, dtype=np.uint16) * 257)[None])
    assert mean_difference(read_photo(encode(ramp, "PNG"))[0, :, 1], np.arange(256)) < 1


def test_read_shows_white_behind_transparency():
    assert (read_photo(encode(Image.new("RGBA", (4, 4), (255, 0, 0, 0)), "PNG")) == 255).all()


def test_read_reduces_a_jpeg_no_further_than_asked():
    assert read_photo(encode_jpeg(np.zeros((1365, 2048, 3), np.uint8)), at_least=224).shape == (342, 512, 3)


@given(st.floats(0, 0.98), st.sampled_from(["JPEG", "PNG", "WEBP", "BMP"]))
def test_read_refuses_a_file_cut_short(share, kind):
    content = encode(Image.fromarray(LEAF), kind)
    with pytest.raises(PhotoError):
        read_photo(content[: int(len(content) * share)])


def test_read_refuses_too_many_pixels_before_decoding():
    with pytest.raises(PhotoError, match="over 220 megapixels"):
        read_photo(make_png_header(20_000, 20_000))


def test_read_names_what_is_not_a_photo(tmp_path):
    (tmp_path / "notes.jpg").write_text("hello")
    os.mkfifo(tmp_path / "pipe.jpg")
    for name, cause in {"notes.jpg": "not a photo", "gone.jpg": "No such file", "pipe.jpg": "a pipe"}.items():
        with pytest.raises(PhotoError, match=f"{name}: {cause}"):
            read_photo(tmp_path / name)


def test_find_skips_clutter_and_link_loops(tmp_path):
    for name in ("b.JPG", "sub/a.heic", "._b.JPG", ".DS_Store", "notes.txt", "__MACOSX/c.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    assert list(find_photos(tmp_path)) == [tmp_path / "b.JPG", tmp_path / "sub/a.heic"]


@given(
    st.integers(1, 300), st.integers(1, 300), st.sampled_from([0, 1, 2]), st.booleans(), st.none() | st.integers(1, 99)
)
def test_both_jpeg_decoders_give_the_same_pixels(width, height, subsampling, progressive, at_least):
    file = encode(
        Image.fromarray(LEAF).resize((width, height)), "JPEG", subsampling=subsampling, progressive=progressive
    )
    with mock.patch("edge.vision.photo.simplejpeg", None):
        by_pillow = read_photo(file, at_least=at_least)
    assert np.array_equal(read_photo(file, at_least=at_least), by_pillow)


def test_find_names_a_linked_folder_that_it_cannot_follow(tmp_path, caplog):
    (tmp_path / "row").symlink_to("row")
    (tmp_path / "z.jpg").touch()
    assert list(find_photos(tmp_path)) == [tmp_path / "z.jpg"]
    assert "row: Too many levels of symbolic links, so any photos in it are left out" in caplog.text
