"""Keeping a photo's decoding within a budget of memory: estimating its cost from the header, and reducing it."""

import math
import os

from PIL import Image, ImageFile
from PIL.JpegImagePlugin import JpegImageFile

MAX_DECODE_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 3
"""The most that decoding one photo may take, which is a third of the machine's memory."""
MAX_CAMERA_DECODE_BYTES = min(MAX_DECODE_BYTES, 500 * 10**6)
"""The same for a camera's pictures, which are read unattended and beside a hub and a broker."""
_REDUCTIONS = (1, 2, 4, 8)
"""The factors by which a photo's sides may be divided. They are those that libjpeg can apply while it decodes."""

_MAX_UNREDUCED_PIXELS = 16_000_000
"""Only a JPEG decodes faster at a reduced size, so other photos are reduced only if they are larger than this."""
_STRIP_PIXELS = 1 << 18

# The peaks below are in bytes for each pixel. They were measured on 12 megapixels, and are rounded up.
_DECODER_BYTES = {"WEBP": 13, "AVIF": 8, "HEIF": 4, "TIFF": 8}
"""What a decoder holds beside Pillow's copy. TIFF's allows for a file that is one strip of 16-bit RGBA."""
_RGB_CONVERSION_BYTES = 11
"""Turning an RGB picture upright and making an array of it, with Pillow's copy."""
_OTHER_CONVERSION_BYTES = 17
"""The same for a picture in any other mode, or with transparency."""
_ONE_BYTE_MODES = ("1", "L", "P")
_JPEG_COEFFICIENT_BYTES = 2
_JPEG_ONE_COMPONENT_SCAN = b"\xff\xda\x00\x08\x01"
_JPEG_ONE_COMPONENT_SCAN_HEADER_BYTES = 10


def list_reductions(image: ImageFile.ImageFile, at_least: int | None) -> list[int]:
    """Return the reductions to try in turn. The first leaves both sides `at_least` pixels, and the rest save memory."""
    if not at_least:
        return [1]
    first = 1
    if isinstance(image, JpegImageFile) or image.width * image.height > _MAX_UNREDUCED_PIXELS:
        first = max((factor for factor in _REDUCTIONS if min(image.size) // factor >= at_least), default=1)
    return [factor for factor in _REDUCTIONS if factor >= first]


def estimate_bytes(image: ImageFile.ImageFile, reduction: int) -> int:
    """Estimate the peak memory of decoding a photo that has just been opened, with its sides divided by `reduction`."""
    pixels = image.width * image.height
    is_plain = image.mode == "RGB" and not image.has_transparency_data
    conversion = pixels // reduction**2 * (_RGB_CONVERSION_BYTES if is_plain else _OTHER_CONVERSION_BYTES)
    if isinstance(image, JpegImageFile):
        return conversion + _estimate_coefficient_bytes(image)
    decoder = pixels * _DECODER_BYTES.get(image.format or "", 0)
    if reduction == 1:
        return decoder + conversion
    return decoder + pixels * (1 if image.mode in _ONE_BYTE_MODES else 4) + conversion


def reduce_photo(image: ImageFile.ImageFile, reduction: int) -> Image.Image:
    """Return a photo that has just been opened, with its sides divided by `reduction` and its metadata kept."""
    if reduction == 1:
        return image
    if isinstance(image, JpegImageFile):
        image.draft("RGB", (max(1, image.width // reduction), max(1, image.height // reduction)))
        return image
    image.load()
    # A strip at a time, since converting the whole picture to a mode that can be averaged would copy it.
    mode = _choose_averaging_mode(image)
    reduced = Image.new(mode, (math.ceil(image.width / reduction), math.ceil(image.height / reduction)))
    rows = reduction * max(1, _STRIP_PIXELS // image.width // reduction)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        reduced.paste(strip.convert(mode).reduce(reduction), (0, top // reduction))
    reduced.info = {key: value for key, value in image.info.items() if key != "transparency"}
    return reduced


def _choose_averaging_mode(image: Image.Image) -> str:
    if image.mode.startswith(("I", "F")):
        return "F"
    if image.mode == "CMYK":
        return "CMYK"
    colours = "L" if Image.getmodebase(image.mode) == "L" else "RGB"
    return f"{colours}A" if image.has_transparency_data else colours


def _estimate_coefficient_bytes(image: JpegImageFile) -> int:
    """Return what libjpeg holds for a file of several scans: every coefficient, however far the photo is reduced."""
    if not (image.info.get("progressive") or _has_a_scan_for_each_colour(image)):
        return 0
    samples = [max(1, across * down) for _, across, down, _ in image.layer]
    return image.width * image.height * _JPEG_COEFFICIENT_BYTES * sum(samples) // max(samples)


def _has_a_scan_for_each_colour(image: JpegImageFile) -> bool:
    """Look at the first scan's header, which is the last thing that Pillow read when it opened the file."""
    if image.layers == 1 or image.fp is None:
        return False
    image.fp.seek(-_JPEG_ONE_COMPONENT_SCAN_HEADER_BYTES, os.SEEK_CUR)
    return image.fp.read(_JPEG_ONE_COMPONENT_SCAN_HEADER_BYTES).startswith(_JPEG_ONE_COMPONENT_SCAN)
