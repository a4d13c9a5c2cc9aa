"""Finding, reading and writing photos. Pixels are always upright sRGB, `uint8`, shaped (height, width, 3)."""

import io
import logging
import os
import stat
import threading
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from edge.errors import PhotoError, PhotoTooLargeError
from edge.vision.colour_profile import convert_colours, find_conversion
from edge.vision.photo_memory import MAX_DECODE_BYTES, estimate_bytes, list_reductions, reduce_photo

try:
    import simplejpeg
except (ImportError, ValueError):  # A board has it only from apt, with picamera2, and built for apt's numpy.
    simplejpeg = None

log = logging.getLogger(__name__)

Pixels = NDArray[np.uint8]
Size = tuple[int, int]
"""Width, then height."""
PhotoInput = str | os.PathLike[str] | bytes | Image.Image | Pixels
"""Any form in which a user may give one photo."""

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".avif", ".gif"}
)
MAX_PIXELS = 220_000_000
"""This is above the 200 megapixels of the largest phone cameras."""
MAX_SIDE_PIXELS = 65_535
"""This is the most that a JPEG can have. Decoders hold whole rows, so a longer side would defeat the memory budget."""

# Naming the decoders keeps untrusted files away from the rarer ones, such as Ghostscript.
_DECODERS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF")
_EXIF_ORIENTATION_TAG = 0x0112
_MAX_FAST_JPEG_BYTES = 32 << 20
"""simplejpeg needs the whole file in memory, so larger ones are left to Pillow."""
_CLUTTER_PREFIXES = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")
_LARGE_DECODE_BYTES = MAX_DECODE_BYTES // 16
_large_decode_lock = threading.Lock()
"""Large photos are decoded one at a time, so that many threads do not multiply the budget."""

Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns at this size, and refuses at twice it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def is_clutter(name: str) -> bool:
    """Say whether a file or folder is one that an operating system leaves behind, such as `._a.jpg`."""
    return name.startswith(_CLUTTER_PREFIXES)


def is_photo_name(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES and not is_clutter(name)


def _log_unreadable_folder(error: OSError) -> None:
    log.warning("%s: %s, so any photos in it are left out", error.filename, error.strerror)


def find_photos(
    folder: Path,
    *,
    on_error: Callable[[OSError], None] = _log_unreadable_folder,
    exclude: Collection[Path] = (),
) -> Iterator[Path]:
    """Yield every photo in a folder and below it, in name order. Linked folders are followed, once each.

    `on_error` is given the error of each folder that cannot be read, and the search goes on. The folders in `exclude`
    are not searched, by whatever path they are reached.
    """
    excluded = [os.path.realpath(path) for path in exclude]
    seen: set[Path] = set()
    unsearched = [folder]
    while unsearched:
        parent = unsearched.pop()
        real = Path(os.path.realpath(parent))
        if real in seen or any(real.is_relative_to(path) for path in excluded):
            continue
        seen.add(real)
        photos, subfolders = _list_folder(parent, on_error)
        yield from (Path(parent, name) for name in sorted(photos))
        unsearched += (Path(parent, name) for name in sorted(subfolders, reverse=True))


def _list_folder(folder: Path, on_error: Callable[[OSError], None]) -> tuple[list[str], list[str]]:
    """Return the names of a folder's photos, and those of its subfolders."""
    photos: list[str] = []
    subfolders: list[str] = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                try:
                    is_folder = entry.is_dir()
                except OSError:  # This is a link that cannot be followed. Opening it will report why.
                    is_folder = not is_photo_name(entry.name)
                if is_folder and not is_clutter(entry.name):
                    subfolders.append(entry.name)
                elif is_photo_name(entry.name):
                    photos.append(entry.name)
    except OSError as error:
        on_error(error)
    return photos, subfolders


def load_pixels(photo: PhotoInput, *, at_least: int | None = None) -> Pixels:
    """Return the pixels of a photo in any form, or raise `PhotoError`. `at_least` is passed to `read_photo`."""
    if isinstance(photo, str | os.PathLike | bytes):
        return read_photo(photo, at_least=at_least)
    pixels = _read_pillow_image(photo) if isinstance(photo, Image.Image) else np.asarray(photo)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or pixels.size == 0:
        raise PhotoError(
            "expected a path, a Pillow image or a uint8 RGB array shaped (height, width, 3), "
            f"not {pixels.dtype} {pixels.shape}"
        )
    return pixels


def describe_source(photo: PhotoInput) -> str | None:
    """Return the path of the photo's file as text that JSON can hold, or None if it has no file."""
    if isinstance(photo, str | os.PathLike):
        return os.fsencode(photo).decode(errors="replace")
    if isinstance(photo, ImageFile.ImageFile) and photo.filename:
        return os.fsencode(photo.filename).decode(errors="replace")
    return None


def read_photo(
    source: str | os.PathLike[str] | bytes,
    *,
    at_least: int | None = None,
    max_pixels: int = MAX_PIXELS,
    max_bytes: int = MAX_DECODE_BYTES,
) -> Pixels:
    """Decode a photo file, or its bytes, and apply its colour profile.

    With `at_least`, a JPEG or a very large photo is decoded at a half, a quarter or an eighth of its size, as long as
    both sides keep that many pixels, and smaller still if only that fits in `max_bytes` of memory. A photo that does
    not fit is refused before it is decoded. A file that is cut short is an error, never a half-grey picture.
    """
    with open_photo(source, max_pixels=max_pixels) as opened:
        reduction, needed_bytes = _fit_budget(opened, at_least, max_bytes)
        with _large_decode_lock if needed_bytes > _LARGE_DECODE_BYTES else nullcontext():
            image = reduce_photo(opened, reduction)
            pixels = _decode_jpeg_fast(image)
            if pixels is None:
                ImageOps.exif_transpose(image, in_place=True)
            return _to_srgb(image, pixels)


@contextmanager
def open_photo(
    source: str | os.PathLike[str] | bytes, *, max_pixels: int = MAX_PIXELS
) -> Iterator[ImageFile.ImageFile]:
    """Open a photo as it is stored, reading only its header. Any failure inside the block becomes a `PhotoError`."""
    name = "the photo" if isinstance(source, bytes) else os.fspath(source)
    try:
        with _open_stream(source) as stream, Image.open(stream, formats=_choose_decoders(stream)) as image:
            if image.width * image.height > max_pixels:
                raise Image.DecompressionBombError
            if max(image.size) > MAX_SIDE_PIXELS:
                raise PhotoTooLargeError(f"a side is over {MAX_SIDE_PIXELS:,} pixels; save a smaller copy")
            yield image
    except PhotoTooLargeError as error:
        raise PhotoTooLargeError(f"{name}: {error}") from None
    except MemoryError:
        raise PhotoTooLargeError(f"{name}: there is not enough free memory to read it; save a smaller copy") from None
    except UnidentifiedImageError:
        raise PhotoError(f"{name}: not a photo (JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP or GIF)") from None
    except Image.DecompressionBombError:
        raise PhotoTooLargeError(f"{name}: over {max_pixels // 10**6} megapixels; save a smaller copy") from None
    except Exception as error:  # Decoders report damage with many types: OSError, SyntaxError, EOFError...
        reason = getattr(error, "strerror", None) or f"damaged or cut short ({error})"
        raise PhotoError(f"{name}: {reason}") from None


def encode_jpeg(pixels: Pixels, *, quality: int = 85, comment: bytes = b"") -> bytes:
    """Encode a JPEG with no metadata but the optional comment segment."""
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "JPEG", quality=quality, comment=comment)
    return encoded.getvalue()


def _read_pillow_image(image: Image.Image) -> Pixels:
    """Return the image's pixels, upright and in sRGB. The image itself is not changed."""
    try:
        return _to_srgb(ImageOps.exif_transpose(image))
    except Exception as error:  # Pillow decodes lazily, so a damaged or closed file shows only now.
        raise PhotoError(f"{describe_source(image) or 'the photo'}: damaged, cut short or closed ({error})") from None


def _fit_budget(image: ImageFile.ImageFile, at_least: int | None, max_bytes: int) -> tuple[int, int]:
    """Return the first reduction at which decoding takes at most `max_bytes`, and what it takes then."""
    for reduction in list_reductions(image, at_least):
        needed_bytes = estimate_bytes(image, reduction)
        if needed_bytes <= max_bytes:
            return reduction, needed_bytes
    raise PhotoTooLargeError(
        f"its {image.width * image.height / 10**6:.0f} megapixels need {needed_bytes // 10**6} MB of memory, and the "
        f"limit here is {max_bytes // 10**6} MB; save a smaller copy, or a JPEG that is not progressive"
    )


def _open_stream(source: str | os.PathLike[str] | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if stat.S_ISFIFO(Path(source).stat().st_mode):  # Opening a pipe would wait for ever.
        raise OSError(0, "a pipe, not a photo file")
    return Path(source).open("rb")


def _decode_jpeg_fast(image: Image.Image) -> Pixels | None:
    """Decode an upright RGB JPEG with simplejpeg, which gives the same pixels as Pillow in a sixth less time.

    Return None for anything irregular, which is left to Pillow.
    """
    if not isinstance(image, ImageFile.ImageFile):
        return None
    plain = (image.format, image.mode) == ("JPEG", "RGB") and image.getexif().get(_EXIF_ORIENTATION_TAG, 1) == 1
    if plain and simplejpeg and image.fp and image.fp.seek(0, os.SEEK_END) <= _MAX_FAST_JPEG_BYTES:
        image.fp.seek(0)
        with suppress(ValueError):
            pixels: Pixels = simplejpeg.decode_jpeg(image.fp.read(), min_width=image.width, min_height=image.height)
            return pixels if pixels.shape[1::-1] == image.size else None
    return None


def _choose_decoders(stream: BinaryIO) -> tuple[str, ...]:
    is_heif_or_avif = stream.read(8)[4:] == b"ftyp"
    return _load_heif_decoders() if is_heif_or_avif else _DECODERS


@cache
def _load_heif_decoders() -> tuple[str, ...]:
    import pillow_heif  # Imported late, since its libraries would slow every start and swell the daemon.

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False)
    return "HEIF", "AVIF"


def _to_srgb(image: Image.Image, decoded: Pixels | None = None) -> Pixels:
    """Return the image's pixels with its colour profile applied. `decoded` spares decoding them again."""
    conversion = find_conversion(image)
    if decoded is None:
        decoded = np.asarray(image if conversion and image.mode == "CMYK" else _to_rgb(image))
    return convert_colours(decoded, conversion) if conversion else decoded


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Deep grey pictures rarely say how many of their bits are in use, and Pillow would clip them at 255.
        values = np.asarray(image, np.float32).clip(0)
        image = Image.fromarray((values * (255 / max(values.max(), 1))).astype(np.uint8))
    if image.mode == "La":  # Pillow converts premultiplied grey to nothing else.
        image = image.convert("LA")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
