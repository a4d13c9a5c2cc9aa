"""pool.db: the pictures that are offered for labelling, and what the devices' models make of them.

Collected pictures stay on their devices too. So when a crop has too many, the pool keeps an even sample of whole
frames with their tiles. Each frame's rank is a hash of its key, and the highest ranks go first (bottom-k sampling).
"""

import hashlib
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec

from edge.hub.errors import StorageError
from edge.hub.storage.database import DatabaseSpec, HubDatabase
from edge.hub.storage.labels import FarmerAnswer, ModelAnswer
from edge.hub.storage.subjects import UPLOADED_PREFIX, make_frame_key, make_key, parse_collected_time

POOL_DB = DatabaseSpec(
    "pool",
    version=1,
    write_ahead_log=True,
    schema="""
    CREATE TABLE pictures (key TEXT PRIMARY KEY, device TEXT, subject TEXT, crop TEXT, time INTEGER, frame TEXT,
                           rank INTEGER);
    CREATE INDEX pictures_by_crop ON pictures (crop, rank);
    CREATE INDEX pictures_by_rank ON pictures (rank);
    CREATE TABLE photos (key TEXT PRIMARY KEY, jpeg BLOB);
    CREATE TABLE guesses (key TEXT, source TEXT, guess BLOB, PRIMARY KEY (key, source));
    CREATE INDEX guesses_by_source ON guesses (source);
    CREATE TABLE cursors (device TEXT PRIMARY KEY, name TEXT);
    CREATE TABLE left_out (crop TEXT PRIMARY KEY, frames INTEGER)
    """,
)
MAX_PICTURES_PER_CROP = 5000
_UPLOAD_RANK = -1
"""An upload has no other copy, so it is never dropped."""


class Picture(NamedTuple):
    """A picture that can be labelled."""

    device: str
    subject: str
    crop: str
    time: int

    @property
    def key(self) -> str:
        return make_key(self.device, self.subject)

    @property
    def frame_key(self) -> str:
        return make_frame_key(self.device, self.subject)

    @classmethod
    def from_new(cls, device: str, subject: str, crop: str) -> "Picture":
        """Date a picture that has just arrived by its name, or else by the hub's clock."""
        return cls(device, subject, crop, int(parse_collected_time(subject) or time.time()))


class StoredGuess(msgspec.Struct, frozen=True, kw_only=True):
    """What one model makes of one picture."""

    said: ModelAnswer
    answer: FarmerAnswer | None = None
    """The likeliest label, also if the model declines. A poor picture has none."""
    diseases: tuple[str, ...] = ()
    confidence: float = 0.0
    features: bytes = b""
    """Little-endian float16 values."""


class PoolStore:
    """The tables of pool.db. Any method may raise `StorageError`."""

    def __init__(self, database: HubDatabase) -> None:
        self.database = database

    def add(self, picture: Picture, jpeg: bytes) -> None:
        if self.database.in_memory:
            raise StorageError(f"{self.database.path} cannot be opened")
        frame = picture.frame_key
        rank = _UPLOAD_RANK if picture.subject.startswith(UPLOADED_PREFIX) else rank_key(frame)
        with self.database.transaction() as connection:
            connection.execute(
                "REPLACE INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?)", (picture.key, *picture, frame, rank)
            )
            connection.execute("INSERT OR IGNORE INTO photos VALUES (?, ?)", (picture.key, jpeg))

    def find(self, key: str) -> Picture | None:
        rows = self.database.query("SELECT device, subject, crop, time FROM pictures WHERE key = ?", key)
        return Picture(*rows[0]) if rows else None

    def read_photo(self, key: str) -> bytes | None:
        rows = self.database.query("SELECT jpeg FROM photos WHERE key = ?", key)
        return bytes(rows[0][0]) if rows else None

    def list_pictures(self, crop: str | None = None) -> list[Picture]:
        sql = "SELECT device, subject, crop, time FROM pictures WHERE ?1 IS NULL OR crop = ?1"
        return [Picture(*row) for row in self.database.query(sql, crop)]

    def count(self, crop: str) -> int:
        return int(self.database.query("SELECT count(*) FROM pictures WHERE crop = ?", crop)[0][0])

    def make_room(self, crop: str, limit_bytes: int, is_needed: Callable[[str], bool]) -> bool:
        """Drop frames until the crop and the file are within their limits, and return whether that was possible.

        `is_needed` takes a frame's key, and says whether that frame and its tiles must stay.
        """
        while (is_crowded := self.count(crop) > MAX_PICTURES_PER_CROP) or self.database.used_bytes() > limit_bytes:
            if not self._drop_frame(crop if is_crowded else None, is_needed):
                return False
        if self.database.file_bytes() > limit_bytes:
            with self.database.transaction() as connection:
                connection.executescript("PRAGMA incremental_vacuum(2000)")
        return True

    def remove(self, key: str) -> None:
        with self.database.transaction() as connection:
            for table in ("pictures", "photos", "guesses"):
                connection.execute(f"DELETE FROM {table} WHERE key = ?", (key,))

    def count_left_out(self, crop: str) -> int:
        """Return how many of a crop's collected frames were dropped, and are only on their devices."""
        return int(self.database.query("SELECT total(frames) FROM left_out WHERE crop = ?", crop)[0][0])

    def get_cursor(self, device: str) -> str:
        """Return the name after which the device's collected pictures have yet to be fetched."""
        rows = self.database.query("SELECT name FROM cursors WHERE device = ?", device)
        return str(rows[0][0]) if rows else ""

    def set_cursor(self, device: str, name: str) -> None:
        self.database.query("REPLACE INTO cursors VALUES (?, ?)", device, name)

    def add_guesses(self, source: str, guesses: Iterable[tuple[str, StoredGuess]]) -> None:
        """Store guesses by their pictures' keys. Only those of one `source` have features that can be compared."""
        rows = [(key, source, msgspec.msgpack.encode(guess)) for key, guess in guesses]
        with self.database.transaction() as connection:
            connection.executemany("REPLACE INTO guesses VALUES (?, ?, ?)", rows)

    def read_guesses(self, source: str, key: str | None = None) -> dict[str, StoredGuess]:
        """Return a source's guesses at all pictures, or at one. A damaged guess is left out, and so is made again."""
        condition, values = ("source = ? AND key = ?", (source, key)) if key else ("source = ?", (source,))
        guesses = {}
        for picture_key, stored in self.database.query(f"SELECT key, guess FROM guesses WHERE {condition}", *values):
            try:
                guesses[picture_key] = msgspec.msgpack.decode(stored, type=StoredGuess)
            except (msgspec.DecodeError, TypeError):
                continue
        return guesses

    def keep_guesses_of(self, sources: set[str]) -> None:
        """Delete the guesses of all other sources, which are models that no device has any more."""
        for (source,) in self.database.query("SELECT DISTINCT source FROM guesses"):
            if source not in sources:
                self.database.query("DELETE FROM guesses WHERE source = ?", source)

    def _drop_frame(self, crop: str | None, is_needed: Callable[[str], bool]) -> bool:
        """Drop the frame of the highest rank that may go, of one crop or of any, and return whether there was one."""
        sql = (
            "SELECT rank, frame, crop FROM pictures WHERE rank >= 0 AND rank < ?1 AND (?2 IS NULL OR crop = ?2) "
            "ORDER BY rank DESC LIMIT 1"
        )
        rank = 1 << 62
        while rows := self.database.query(sql, rank, crop):
            rank, frame, frame_crop = rows[0]
            if not is_needed(frame):
                for (key,) in self.database.query("SELECT key FROM pictures WHERE rank = ?", rank):
                    self.remove(key)
                count = "INSERT INTO left_out VALUES (?, 1) ON CONFLICT (crop) DO UPDATE SET frames = frames + 1"
                self.database.query(count, frame_crop)
                return True
        return False


def rank_key(key: str) -> int:
    """Return a number by which any first few pictures are an even sample of all."""
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:7], "big")
