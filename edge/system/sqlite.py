"""Telling a damaged SQLite file from one that is merely locked, full or read-only."""

import sqlite3

_WORDS = ("no such table", "no such column", "unsupported file format", "Could not decode")


def is_damage(error: Exception) -> bool:
    """Python raises the bare base class for SQLITE_CORRUPT and SQLITE_NOTADB. Other damage shows only in the words."""
    return type(error) is sqlite3.DatabaseError or isinstance(error, UnicodeError) or str(error).startswith(_WORDS)
