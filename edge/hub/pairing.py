"""Which phones may open the page. Only hashes of codes and tokens are stored."""

import hashlib
import re
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass

from edge.hub.errors import Refusal, StorageError
from edge.hub.storage.database import Database, Format

PHONES = Format(
    "phones",
    version=1,
    tables="""
    CREATE TABLE phones (id INTEGER PRIMARY KEY AUTOINCREMENT, token BLOB UNIQUE, name TEXT, paired REAL, seen REAL);
    CREATE TABLE codes (code BLOB UNIQUE, name TEXT, issued REAL);
    CREATE TABLE hub (made_up_name TEXT, name TEXT, port INTEGER);
    INSERT INTO hub VALUES ('leafedge-' || lower(hex(randomblob(2))), NULL, NULL)
    """,
)
CODE_MINUTES = 10
MAX_CODES = 20
MAX_PHONES = 100
MAX_NAME = 40

_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
"""None is mistaken for another. Ten of them make 49 bits."""
_SEEN_EVERY = 3600


@dataclass(frozen=True)
class Phone:
    id: int
    name: str
    paired: float
    seen: float


class Pairing:
    """Any call may raise `StorageError`. Nothing is cached, so what a command revokes is revoked at once."""

    def __init__(self, database: Database) -> None:
        self.database = database

    @property
    def made_up_name(self) -> str:
        return str(self.database.rows("SELECT made_up_name FROM hub")[0][0])

    @property
    def whereabouts(self) -> tuple[str, int | None]:
        """The name and the port that the hub last had, which its config need not say."""
        ((name, port),) = self.database.rows("SELECT coalesce(name, made_up_name), port FROM hub")
        return name, port

    def note_whereabouts(self, name: str, port: int) -> None:
        if self.whereabouts != (name, port):
            self.database.rows("UPDATE hub SET name = ?, port = ?", name, port)

    def invite(self, name: str = "") -> str:
        """A new code, for a phone that will be listed under `name`."""
        code = "".join(secrets.choice(_LETTERS) for _ in range(10))
        with self.database.transaction() as connection:
            connection.execute("INSERT INTO codes VALUES (?, ?, ?)", (_hash(code), _tidy(name), time.time()))
            connection.execute("DELETE FROM codes WHERE rowid <= last_insert_rowid() - ?", (MAX_CODES,))
        return f"{code[:5]}-{code[5:]}"

    def redeem(self, code: str, kind_of_phone: str) -> str:
        """Use a code up, and return the token that the phone shows from now on."""
        key, token, now = _hash(re.sub(r"[\s-]", "", code).upper()), secrets.token_urlsafe(32), time.time()
        with self.database.transaction() as connection:
            found = connection.execute("SELECT name, issued FROM codes WHERE code = ?", (key,)).fetchone()
            if not found or not 0 <= now - found["issued"] < CODE_MINUTES * 60:
                raise Refusal("wrong_code", 403)
            if connection.execute("SELECT count(*) FROM phones").fetchone()[0] >= MAX_PHONES:
                raise Refusal("too_many_phones", 409)
            connection.execute("DELETE FROM codes WHERE code = ?", (key,))
            phone = (_hash(token), found["name"] or _tidy(kind_of_phone), now, now)
            connection.execute("INSERT INTO phones VALUES (NULL, ?, ?, ?, ?)", phone)
        return token

    def phone(self, token: str) -> Phone | None:
        rows = self.database.rows("SELECT id, name, paired, seen FROM phones WHERE token = ?", _hash(token))
        if rows and abs(time.time() - rows[0]["seen"]) > _SEEN_EVERY:
            with suppress(StorageError):
                self.database.rows("UPDATE phones SET seen = ? WHERE id = ?", time.time(), rows[0]["id"])
        return Phone(*rows[0]) if rows else None

    def phones(self) -> list[Phone]:
        return [Phone(*row) for row in self.database.rows("SELECT id, name, paired, seen FROM phones ORDER BY id")]

    def revoke(self, number: int | None) -> int:
        """Revoke one phone, or all with None, and return how many. Unused codes go too, as it may have seen them."""
        with self.database.transaction() as connection:
            revoked = connection.execute("DELETE FROM phones WHERE id = coalesce(?, id)", (number,)).rowcount
            if revoked or number is None:
                connection.execute("DELETE FROM codes")
        return revoked


def _hash(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _tidy(name: str) -> str:
    """A name is printed in a terminal, so it holds no control characters."""
    return "".join(filter(str.isprintable, name)).strip()[:MAX_NAME]
