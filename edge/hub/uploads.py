"""Prepares the photos that a phone uploads, and caches them in memory in case the farmer labels them."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field

from edge.errors import PhotoError, PhotoTooLargeError
from edge.hub.errors import RequestError
from edge.hub.storage.labels import ModelAnswer
from edge.hub.storage.pool import Picture
from edge.hub.storage.subjects import UPLOADED_PREFIX
from edge.mqtt.commands import MAX_LEAVES
from edge.mqtt.topics import MAX_PAYLOAD_BYTES
from edge.vision.photo import encode_jpeg, read_photo
from edge.vision.resize import shrink

# The page shrinks photos before it sends them, so these two limits are reached only when a browser cannot.
MAX_UPLOAD_BYTES = 12 * 10**6
MAX_UPLOAD_PIXELS = 26 * 10**6

PREPARED_SIDE_PIXELS = 1024
MAX_PREPARED_BYTES = (MAX_PAYLOAD_BYTES - 1000) * 3 // 4 // MAX_LEAVES
"""One photo's share of a `diagnose` command, allowing for the command's other fields and for base64."""
MAX_CACHE_BYTES = 16 << 20


def prepare_upload(file: bytes) -> bytes:
    """Return an uploaded photo as a small, upright JPEG. Encoding it afresh drops its location and other metadata."""
    try:
        pixels = read_photo(file, at_least=PREPARED_SIDE_PIXELS, max_pixels=MAX_UPLOAD_PIXELS)
    except PhotoTooLargeError:
        raise RequestError("too_large", 413) from None
    except PhotoError:
        raise RequestError("not_a_photo", 415) from None
    pixels = shrink(pixels, PREPARED_SIDE_PIXELS)
    while len(jpeg := encode_jpeg(pixels)) > MAX_PREPARED_BYTES:
        pixels = shrink(pixels, max(pixels.shape[:2]) * 7 // 8)
    return jpeg


def name_upload(jpeg: bytes) -> str:
    """Return a prepared photo's subject. It comes from the content, so a photo that is sent again is the same one."""
    return UPLOADED_PREFIX + hashlib.sha256(jpeg).hexdigest()[:16]


@dataclass(frozen=True)
class CachedPhoto:
    picture: Picture
    jpeg: bytes = field(repr=False)
    model_answer: ModelAnswer | None = None


class PhotoCache:
    """The leaves that were checked last, by their keys. Only those that get a label reach the disk."""

    def __init__(self) -> None:
        self._photos: OrderedDict[str, CachedPhoto] = OrderedDict()

    def add(self, photo: CachedPhoto) -> None:
        """Cache a photo. The oldest photos are dropped to stay within MAX_CACHE_BYTES."""
        self._photos[photo.picture.key] = photo
        self._photos.move_to_end(photo.picture.key)
        while sum(len(cached.jpeg) for cached in self) > MAX_CACHE_BYTES:
            self._photos.popitem(last=False)

    def get(self, key: str) -> CachedPhoto | None:
        return self._photos.get(key)

    def __iter__(self) -> Iterator[CachedPhoto]:
        return iter(self._photos.values())
