"""The phones that may open the page, and the one-time codes that pair them. Only hashes of secrets are stored."""

import hashlib
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from edge.hub.errors import RequestError, StorageError
from edge.hub.storage.database import DatabaseSpec, HubDatabase

PHONES_DB = DatabaseSpec(
    "phones",
    version=1,
    schema="""
    CREATE TABLE phones (id INTEGER PRIMARY KEY AUTOINCREMENT, token BLOB UNIQUE, name TEXT, paired REAL, seen REAL);
    CREATE TABLE codes (code BLOB UNIQUE, name TEXT, issued REAL);
    CREATE TABLE hub (made_up_name TEXT, name TEXT, port INTEGER);
    INSERT INTO hub VALUES ('leafedge-' || lower(hex(randomblob(2))), NULL, NULL)
    """,
)
CODE_LIFETIME_MINUTES = 10
CODE_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
"""No two of these characters look alike. A code has ten of them, which makes 49 bits."""
MAX_CODES = 20
MAX_PHONES = 100
MAX_PHONE_NAME_CHARACTERS = 40
LAST_SEEN_UPDATE_SECONDS = 600


@dataclass(frozen=True)
class PairedPhone:
    """`paired` is when the phone was paired and `seen` when it last made a request, both in seconds since 1970."""

    id: int
    name: str
    paired: float
    seen: float


class PairingStore:
    """The tables of phones.db. Any method may raise `StorageError`.

    Nothing is cached, so a phone that `leafedge pair` revokes from another process is shut out at once.
    """

    def __init__(self, database: HubDatabase) -> None:
        self.database = database

    def default_hub_name(self) -> str:
        """Return the random name that was made with the database, like `leafedge-3f2a`."""
        return str(self.database.query("SELECT made_up_name FROM hub")[0][0])

    def load_hub_endpoint(self) -> tuple[str, int | None]:
        """Return the name and the port that the hub last used. Its config need not give either."""
        name, port = self.database.query("SELECT coalesce(name, made_up_name), port FROM hub")[0]
        return name, port

    def save_hub_endpoint(self, name: str, port: int) -> None:
        if self.load_hub_endpoint() != (name, port):
            self.database.query("UPDATE hub SET name = ?, port = ?", name, port)

    def create_code(self, phone_name: str = "") -> str:
        """Return a new code, like `7KQ2M-9XWD4`, for a phone that will be listed as `phone_name`."""
        code = "".join(secrets.choice(CODE_ALPHABET) for _ in range(10))
        row = (_hash_secret(code), _clean_name(phone_name), time.time())
        with self.database.transaction() as connection:
            connection.execute("INSERT INTO codes VALUES (?, ?, ?)", row)
            connection.execute("DELETE FROM codes WHERE rowid <= last_insert_rowid() - ?", (MAX_CODES,))
        return f"{code[:5]}-{code[5:]}"

    def redeem_code(self, code: str, default_name: str) -> str:
        """Use up a code, and return the token that the phone sends from now on.

        The phone is listed as `default_name` if the code was made without a name. If another phone has that name,
        its number is added.
        """
        code_hash = _hash_secret(re.sub(r"[\s-]", "", code).upper())
        token = secrets.token_urlsafe(32)
        now = time.time()
        with self.database.transaction() as connection:
            row = connection.execute("SELECT name, issued FROM codes WHERE code = ?", (code_hash,)).fetchone()
            if not row or not 0 <= now - row["issued"] < CODE_LIFETIME_MINUTES * 60:
                raise RequestError("wrong_code", 403)
            if connection.execute("SELECT count(*) FROM phones").fetchone()[0] >= MAX_PHONES:
                raise RequestError("too_many_phones", 409)
            connection.execute("DELETE FROM codes WHERE code = ?", (code_hash,))
            name = row["name"] or _clean_name(default_name)
            added = connection.execute("INSERT INTO phones VALUES (NULL, ?, '', ?, ?)", (_hash_secret(token), now, now))
            _set_name(connection, added.lastrowid, name)
        return token

    def authenticate(self, token: str) -> PairedPhone | None:
        """Return the phone that holds this token, if any does, and note that it was seen."""
        rows = self.database.query("SELECT id, name, paired, seen FROM phones WHERE token = ?", _hash_secret(token))
        if not rows:
            return None
        phone = PairedPhone(*rows[0])
        if abs(time.time() - phone.seen) > LAST_SEEN_UPDATE_SECONDS:
            with suppress(StorageError):
                self.database.query("UPDATE phones SET seen = ? WHERE id = ?", time.time(), phone.id)
        return phone

    def list_phones(self) -> list[PairedPhone]:
        rows = self.database.query("SELECT id, name, paired, seen FROM phones ORDER BY id")
        return [PairedPhone(*row) for row in rows]

    def rename(self, phone_id: int, name: str) -> None:
        """Raises `RequestError` if the name is empty."""
        if not _clean_name(name):
            raise RequestError("no_name", 400)
        with self.database.transaction() as connection:
            _set_name(connection, phone_id, _clean_name(name))

    def revoke(self, phone_id: int | None) -> int:
        """Revoke one phone, or all of them with None, and return how many were revoked.

        The unused codes are cancelled too, because a revoked phone may have seen them.
        """
        with self.database.transaction() as connection:
            count = connection.execute("DELETE FROM phones WHERE id = coalesce(?, id)", (phone_id,)).rowcount
            if count or phone_id is None:
                connection.execute("DELETE FROM codes")
        return count


@contextmanager
def open_pairing_store(state_dir: Path) -> Iterator[PairingStore]:
    """Open a hub's pairings from another process, such as `leafedge pair`. The hub may be running."""
    with closing(HubDatabase(state_dir, PHONES_DB, guest=True)) as database:
        yield PairingStore(database)


def _set_name(connection: Connection, phone_id: int | None, name: str) -> None:
    """Name a phone, and add its number if another phone has that name."""
    if connection.execute("SELECT 1 FROM phones WHERE name = ? AND id != ?", (name, phone_id)).fetchone():
        name = f"{name} {phone_id}"
    connection.execute("UPDATE phones SET name = ? WHERE id = ?", (name, phone_id))


def _hash_secret(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _clean_name(name: str) -> str:
    """Shorten a phone's name and drop its control characters, because it is printed in a terminal."""
    return "".join(filter(str.isprintable, name)).strip()[:MAX_PHONE_NAME_CHARACTERS]
