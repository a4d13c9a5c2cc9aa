import msgspec
import pytest

from edge.system.versioned import NewerFormatError, decode_versioned


class Document(msgspec.Struct):
    format: int
    name: str


def test_an_older_format_is_read():
    assert decode_versioned(b'{"format": 1, "name": "a"}', Document, newest=2) == Document(1, "a")


def test_a_newer_format_is_refused_before_its_fields_are_read():
    with pytest.raises(NewerFormatError, match="has format 3, and this leafedge reads up to 2"):
        decode_versioned(b'{"format": 3, "name": []}', Document, newest=2)


@pytest.mark.parametrize(
    "content",
    [b"", b"{}", b'{"format": 1}', b'{"format": 1, "name": "\xff"}', b'{"a": ' + b"[" * 100_000],
    ids=range(5),
)
def test_any_damage_is_a_value_error(content):
    with pytest.raises(ValueError):
        decode_versioned(content, Document, newest=2)
