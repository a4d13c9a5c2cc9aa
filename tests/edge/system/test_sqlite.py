import sqlite3
from contextlib import closing

import pytest

from edge.system import sqlite
from edge.system.sqlite import SQLITE_ERRORS, connect, set_aside
from edge.system.versioned import NewerFormatError

PAGE_BYTES = 4096


@pytest.fixture(params=["with error codes", "as on Python 3.10"])
def path(request, tmp_path, monkeypatch):
    if request.param == "as on Python 3.10":
        monkeypatch.setattr(sqlite, "_error_code", lambda _: None)
    path = tmp_path / "odd name?.db"
    with closing(connect(path, timeout_seconds=0)) as connection:
        connection.executescript(
            "CREATE TABLE leaves (name TEXT UNIQUE); CREATE TABLE spots (x);"
            "INSERT INTO leaves VALUES ('bean'); PRAGMA user_version = 2"
        )
    return path


def is_judged_damaged(path, script):
    with closing(connect(path, timeout_seconds=0)) as connection:
        with pytest.raises(SQLITE_ERRORS) as raised:
            for statement in script.split(";"):
                connection.execute(statement).fetchall()
        return connection.is_damaged(raised.value)


def overwrite(path, start, content):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(content)


@pytest.mark.parametrize(
    "script",
    [
        "SELECT colour FROM leaves",
        "SELECT * FROM roots",
        "INSERT INTO leaves VALUES ('bean')",
        "PRAGMA max_page_count = 4; INSERT INTO spots VALUES (zeroblob(100000))",
        "PRAGMA query_only = 1; DELETE FROM leaves",
    ],
    ids=["wrong column", "wrong table", "constraint", "full", "read-only"],
)
def test_healthy_file_is_never_judged_damaged(path, script):
    assert not is_judged_damaged(path, script)


def test_locked_file_is_not_damaged(path):
    with closing(connect(path, timeout_seconds=0)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert not is_judged_damaged(path, "SELECT * FROM leaves")


@pytest.mark.parametrize("page", [0, 1])
def test_overwritten_page_is_damage(path, page):
    overwrite(path, page * PAGE_BYTES, b"\xaa" * PAGE_BYTES)
    assert is_judged_damaged(path, "SELECT * FROM leaves NOT INDEXED")


def test_text_that_is_not_utf_8_is_damage(path):
    path.write_bytes(path.read_bytes().replace(b"bean", b"be\xffn"))
    assert is_judged_damaged(path, "SELECT * FROM leaves")


def test_table_lost_from_the_schema_is_damage(path):
    overwrite(path, 103, (2).to_bytes(2, "big"))  # The first page's count of cells, which was 3.
    assert is_judged_damaged(path, "SELECT * FROM spots")


def test_newer_format_is_refused(path):
    with closing(connect(path, timeout_seconds=0)) as connection:
        assert connection.read_format(newest=2) == 2
        with pytest.raises(NewerFormatError, match="has format 2"):
            connection.read_format(newest=1)


def test_missing_file_is_not_made_without_create(tmp_path):
    with pytest.raises(sqlite3.OperationalError):
        connect(tmp_path / "missing.db", timeout_seconds=0, create=False)
    assert not list(tmp_path.iterdir())


def test_file_is_set_aside_with_its_journals_and_can_still_be_read(path):
    with closing(connect(path, timeout_seconds=0)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; INSERT INTO spots VALUES (1)")
        set_aside(path, path.with_name("aside"))
        assert sorted(file.name for file in path.parent.iterdir()) == ["aside", "aside-shm", "aside-wal"]
        assert connection.execute("SELECT * FROM spots").fetchall() == [(1,)]
