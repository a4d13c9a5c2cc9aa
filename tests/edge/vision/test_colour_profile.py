import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from edge.vision import colour_profile
from edge.vision.photo import load_pixels, read_photo
from tests.edge.vision import icc
from tests.edge.vision.photo_files import encode, mean_difference

P3 = icc.make_rgb_profile(icc.P3_PRIMARIES)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
# Bands of leaf green, rust and yellow, wide enough to survive lossy formats.
BANDS = np.array([[[40, 150, 30]], [[190, 80, 20]], [[230, 210, 40]]], np.uint8).repeat(128, 0).repeat(256, 1)
P3_BANDS = Image.fromarray(icc.srgb_to_p3(BANDS))
COLOURS = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)


def attach(profile, pixels):
    image = Image.fromarray(pixels)
    image.info["icc_profile"] = profile
    return image


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_display_p3_is_converted_in_every_format(kind):
    options = {} if kind == "TIFF" else {"quality": 95}
    assert mean_difference(read_photo(encode(P3_BANDS, kind, **options)), BANDS) > 10
    assert mean_difference(read_photo(encode(P3_BANDS, kind, icc_profile=P3, **options)), BANDS) < 2


def test_heic_that_names_display_p3_without_a_profile_is_converted():
    file = encode(P3_BANDS, "HEIF", quality=95, color_primaries=12, transfer_characteristics=13)
    assert mean_difference(read_photo(file), BANDS) < 2


def test_turned_jpeg_is_converted_at_its_reduced_size():
    exif = Image.Exif()
    exif[0x0112] = 6
    file = encode(P3_BANDS.transpose(Image.Transpose.ROTATE_90), "JPEG", quality=95, exif=exif, icc_profile=P3)
    assert mean_difference(read_photo(file, at_least=64), BANDS[::4, ::4]) < 2


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_pillow_image_is_converted_and_left_unchanged(mode):
    stored = P3_BANDS.quantize() if mode == "P" else P3_BANDS.convert(mode)
    image = Image.open(io.BytesIO(encode(stored, "PNG", icc_profile=P3)))
    assert mean_difference(load_pixels(image), BANDS) < 1
    assert (image.tobytes(), image.info["icc_profile"]) == (stored.tobytes(), P3)


def test_transparency_stays_white():
    assert (read_photo(encode(Image.new("RGBA", (4, 4), (255, 0, 0, 0)), "PNG", icc_profile=P3)) == 255).all()


@pytest.mark.parametrize(
    "profile",
    [P3, icc.make_rgb_profile(icc.ADOBE_PRIMARIES, 2.2), icc.make_rgb_profile(icc.SRGB_PRIMARIES, 1.0)],
    ids=["display-p3", "adobe-rgb", "linear"],
)
def test_any_colour_is_within_two_levels_of_littlecms(profile):
    expected = np.asarray(ImageCms.profileToProfile(Image.fromarray(COLOURS), io.BytesIO(profile), SRGB))
    assert np.abs(load_pixels(attach(profile, COLOURS)).astype(int) - expected).max() <= 2


def test_display_p3_needs_littlecms_only_for_the_first_photo(monkeypatch):
    first = load_pixels(attach(P3, COLOURS))
    monkeypatch.setattr(ImageCms.ImageCmsTransform, "apply", None)
    assert np.array_equal(load_pixels(attach(P3, COLOURS)), first)


def test_grey_profile_is_applied():
    ramp = np.arange(256, dtype=np.uint8)[None]
    pixels = read_photo(encode(Image.fromarray(ramp), "PNG", icc_profile=icc.make_grey_profile(1.0)))
    assert np.abs(pixels - icc.to_levels(ramp / 255)[..., None])[:, 16:].max() <= 1


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_profile_is_applied(kind):
    cyan = Image.new("CMYK", (16, 16), (255, 0, 0, 0))
    assert mean_difference(read_photo(encode(cyan, kind)), np.array([0, 255, 255])) < 1
    pixels = read_photo(encode(cyan, kind, icc_profile=icc.make_cmyk_profile()))
    assert pixels.shape == (16, 16, 3) and mean_difference(pixels, 145) < 2  # L* = 60 is level 145.


@pytest.mark.parametrize(
    ("mode", "profile"),
    [
        pytest.param("RGB", SRGB.tobytes(), id="srgb"),
        pytest.param("RGB", icc.make_rgb_profile(icc.SRGB_PRIMARIES), id="another-srgb"),
        pytest.param("L", icc.make_grey_profile(), id="grey-srgb"),
        pytest.param("RGB", P3[:200], id="cut-short"),
        pytest.param("RGB", b"not a profile", id="text"),
        pytest.param("RGB", icc.make_rgb_profile(np.zeros((3, 3))), id="all-black"),
        pytest.param("RGB", icc.make_cmyk_profile(), id="cmyk-on-rgb"),
        pytest.param("CMYK", P3, id="rgb-on-cmyk"),
        pytest.param("L", P3, id="rgb-on-grey"),
    ],
)
def test_srgb_damaged_or_misplaced_profile_changes_nothing(mode, profile):
    image = Image.fromarray(COLOURS).convert(mode)
    file = encode(image, "JPEG", icc_profile=profile)
    assert colour_profile.find_conversion(Image.open(io.BytesIO(file))) is None
    assert np.array_equal(read_photo(file), read_photo(encode(image, "JPEG")))


@given(st.integers(0, len(P3) - 1), st.integers(0, 255))
def test_no_damaged_byte_of_a_profile_loses_the_photo(position, value):
    profile = P3[:position] + bytes([value]) + P3[position + 1 :]
    assert load_pixels(attach(profile, BANDS)).shape == BANDS.shape
