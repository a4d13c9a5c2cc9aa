"""Converting a photo's colours to sRGB, from the colour profile that it carries."""

import io
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsProfile, ImageCmsTransform

Levels = NDArray[np.uint8]
Conversion = Callable[[Levels], Levels]
"""Takes a picture's stored values, in RGB or CMYK, and returns them in sRGB."""
_ColourSpace = Literal["RGB", "GRAY", "CMYK"]

_MAX_PROFILE_BYTES = 4 << 20
"""This is above the size of a printing press's profile, and it bounds the cache."""
_CACHED_PROFILES = 8
_SRGB_TOLERANCE_LEVELS = 3
"""A profile that moves no colour by more than this is one of the many roundings of sRGB, and is not applied."""
_MATRIX_TOLERANCE_LEVELS = 2
"""How far the quick conversion may stray from LittleCMS's."""
_MIN_CONTRAST_LEVELS = 128
"""A profile under which white is not this much lighter than black, in every channel, is damaged."""
_LINEAR_WHITE = 2**14 - 1
_STRIP_PIXELS = 1 << 15
"""A strip of this size stays in the CPU's cache, and a large photo needs no second copy."""
_NCLX_DISPLAY_P3 = (12, 13)
"""The codes of ITU-T H.273 for P3's primaries and sRGB's curve, which a HEIC file may give in place of a profile."""
_P3_TO_SRGB = np.array([[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]])
_GREY_RAMP = np.arange(256, dtype=np.uint8).reshape(1, 256, 1)


def find_conversion(image: Image.Image) -> Conversion | None:
    """Return the conversion to sRGB that the image needs.

    It is None if the image has no profile, or one that is sRGB, damaged, or meant for another kind of image.
    """
    profile = image.info.get("icc_profile")
    if profile and isinstance(profile, bytes) and len(profile) <= _MAX_PROFILE_BYTES:
        is_grey = Image.getmodebase(image.mode) == "L"
        return _load_conversion(profile, "CMYK" if image.mode == "CMYK" else "GRAY" if is_grey else "RGB")
    return _load_p3_conversion() if _is_display_p3(image.info.get("nclx_profile")) else None


def convert_colours(values: Levels, conversion: Conversion) -> Levels:
    """Apply a conversion, a strip at a time. RGB values are overwritten, unless they are read-only."""
    height, width, channels = values.shape
    pixels = values if channels == 3 and values.flags.writeable else np.empty((height, width, 3), np.uint8)
    rows = max(1, _STRIP_PIXELS // max(width, 1))
    for top in range(0, height if width else 0, rows):
        pixels[top : top + rows] = conversion(values[top : top + rows])
    return pixels


def _is_display_p3(nclx: object) -> bool:
    if not isinstance(nclx, dict):
        return False
    return (nclx.get("color_primaries"), nclx.get("transfer_characteristics")) == _NCLX_DISPLAY_P3


@lru_cache(1)
def _load_p3_conversion() -> Conversion:
    return _make_matrix_conversion(_decode_srgb(_GREY_RAMP), _P3_TO_SRGB)


@lru_cache(_CACHED_PROFILES)
def _load_conversion(content: bytes, space: _ColourSpace) -> Conversion | None:
    """Build a profile's conversion. A profile is judged by what it does to colours, and not by its name."""
    from PIL import ImageCms  # Imported late, since most cameras' pictures have no profile.

    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(content))
        if profile.profile.xcolor_space.strip() != space:
            return None
        srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
        exact = partial(
            _run_littlecms, ImageCms.buildTransform(profile, srgb, "L" if space == "GRAY" else space, "RGB")
        )
    except (OSError, ValueError, ImportError, ImageCms.PyCMSError):  # Pillow can be built without LittleCMS.
        return None
    if space == "CMYK":
        white, black = exact(np.array([[[0] * 4, [255] * 4]], np.uint8))[0]
        return exact if _has_contrast(black, white) else None

    greys = exact(_GREY_RAMP if space == "GRAY" else _GREY_RAMP.repeat(3, axis=2))
    if not _has_contrast(greys[0, 0], greys[0, -1]):
        return None
    if space == "GRAY":
        return None if _measure_error(greys, _GREY_RAMP) <= _SRGB_TOLERANCE_LEVELS else partial(_look_up, greys)

    colours = _sample_colours()
    expected = exact(colours)
    if _measure_error(expected, colours) <= _SRGB_TOLERANCE_LEVELS:
        return None
    if (primaries := _read_primaries(profile)) is not None:
        # Grey is the same in all RGB spaces, so the converted greys give the profile's curves.
        quick = _make_matrix_conversion(_decode_srgb(greys), np.linalg.solve(_read_primaries(srgb), primaries))
        if _measure_error(quick(colours), expected) <= _MATRIX_TOLERANCE_LEVELS:
            return quick
    return exact


def _run_littlecms(transform: "ImageCmsTransform", values: Levels) -> Levels:
    height, width = values.shape[:2]
    return np.asarray(transform.apply(Image.frombytes(transform.input_mode, (width, height), values.tobytes())))


def _look_up(table: Levels, values: Levels) -> Levels:
    return np.asarray(cv2.LUT(values, table))


def _make_matrix_conversion(curves: NDArray[np.floating], matrix: NDArray[np.floating]) -> Conversion:
    """Convert with a table to linear light, a 3x3 matrix, and a table back. It is five times as fast as LittleCMS."""
    to_linear = (curves * _LINEAR_WHITE).round().astype(np.uint16)
    to_srgb = _encode_srgb(np.arange(2**16) / _LINEAR_WHITE)
    return lambda values: to_srgb.take(np.asarray(cv2.transform(cv2.LUT(values, to_linear), matrix), np.uint16))


def _read_primaries(profile: "ImageCmsProfile") -> Any:
    """Return the matrix from the profile's linear RGB to XYZ, or None if it has none."""
    colorants = [profile.profile.red_colorant, profile.profile.green_colorant, profile.profile.blue_colorant]
    return np.array([colorant[0] for colorant in colorants if colorant]).T if all(colorants) else None


def _sample_colours() -> Levels:
    """Return one row of colours that covers the RGB cube evenly."""
    levels = np.arange(0, 256, 15, dtype=np.uint8)
    return np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)


def _has_contrast(black: Levels, white: Levels) -> bool:
    return bool((white.astype(int) - black).min() >= _MIN_CONTRAST_LEVELS)


def _measure_error(first: Levels, second: Levels) -> int:
    return int(np.abs(first.astype(int) - second).max())


def _decode_srgb(levels: Levels) -> NDArray[np.floating]:
    values = levels / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def _encode_srgb(linear: NDArray[np.floating]) -> Levels:
    values = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return (values.clip(0, 1) * 255).round().astype(np.uint8)
