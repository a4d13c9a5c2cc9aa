import json
import re
from pathlib import Path

import msgspec
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from edge.advice import AdviceOverrides, Adviser, load_language, read_advice
from edge.advice.entries import AdviceEntry
from edge.errors import ConfigError

RUST = "bean:\n  rust:\n"
DOCS = Path(__file__).parents[3] / "docs" / "advice.md"


def read(text):
    return read_advice(Path("mine.yaml"), text if isinstance(text, bytes) else text.encode())


def round_trip_json(overrides):
    return msgspec.json.decode(msgspec.json.encode(overrides), type=AdviceOverrides)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_stays_as_written(tmp_path, encoding):
    path = tmp_path / "mine.yaml"
    text = RUST + "    name: no\n    what: |\n      Café {a.b}\n      <b>%s\n    now: 1:30\n    adviser: 0712\n"
    path.write_text(text, encoding=encoding, newline="\r\n")
    entry = AdviceEntry(name="no", what="Café {a.b} <b>%s", now=("1:30",), adviser="0712")
    assert round_trip_json(read_advice(path)).crops == {"bean": {"rust": entry}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_no_break_spaces_are_spaces(encoding):
    text = RUST + "    what: a b"
    assert read(text.replace(" ", "\N{NO-BREAK SPACE}").encode(encoding)) == read(text)


def test_file_of_comments_overrides_nothing():
    assert read("# later\n") == AdviceOverrides()


def test_examples_in_the_docs_are_read(tmp_path):
    advice, language = re.findall(r"```yaml\n# \w+\.yaml\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.S)
    (tmp_path / "pt.yaml").write_text(language, encoding="utf-8")
    adviser = Adviser(load_language(str(tmp_path / "pt.yaml")), read(advice))
    assert adviser.name("bean", "bean_rust") == "ferrugem do feijoeiro"
    assert len(adviser.advice("cassava", "mosaic").now) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RUST + "    advisor: x", ", line 3: unknown key 'advisor'; did you mean 'adviser'?"),
        (RUST + "    what: Note: x", ", line 3: not valid YAML"),
        (RUST + '    what: "x\n    now: y\n', ", line 3: not valid YAML"),
        (RUST + "    what: x\n\tnow: y", ", line 4: not valid YAML"),
        (RUST + "    what: x\n   now: y", ", line 4: not valid YAML"),
        (RUST + "    now:\n      - First: weed", ", line 4: a step must be plain text; put text in quotes"),
        (RUST + "    what:", ", line 3: what is empty"),
        (RUST + '    what: "\\e[2J"', ", line 3: what holds a control character"),
        (RUST + "    what: x\n    what: y", ", line 4: 'what' is given twice"),
        (RUST + "    what: x\nBeans:\n  bean_rust: {what: y}", ", line 5: 'bean_rust' is the same label as 'rust'"),
        (RUST + "    what: " + "x" * 1001, ", line 3: what has 1001 characters; shorten it to 1000"),
        (RUST + f"    now: {list('x' * 13)}", ", line 3: now has 13 steps"),
        (RUST + "    what: &a x\n    confirm: *a", ", line 3: aliases and tags"),
        (RUST + "    what: !Danger keep out", ", line 3: aliases and tags"),
        (RUST + "  what: x", ", line 2: 'rust' has nothing under it"),
        ("bean:\nrust:\n  what: x", ", line 1: 'bean' has nothing under it"),
        ("rust:\n  what: x", ", line 2: 'what' must be indented under a label"),
        ("any:\n  rust: {what: x}", ", line 2: 'rust' needs a crop"),
        ("- bean", ", line 1: expected one indented `key: value`"),
        pytest.param("- " * 50_000, ", line 1: nested too deeply", id="deep"),
        pytest.param("#" * 200_000, ": over 128 KB", id="large file"),
        pytest.param(
            "bean:" + "".join(f"\n  l{n}: {{what: {'x' * 999}}}" for n in range(70)), ": over 64 KB", id="long"
        ),
        ("café: x".encode("cp1252"), ": not YAML text; save it as plain text in UTF-8"),
    ],
)
def test_mistake_names_file_line_and_fix(text, message):
    with pytest.raises(ConfigError) as raised:
        read(text)
    assert str(raised.value).startswith(f"mine.yaml{message}")


def test_missing_file_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"gone\.yaml: No such file"):
        read_advice(tmp_path / "gone.yaml")


@pytest.mark.parametrize(
    ("crop", "label", "hint"),
    [("coffee", "cercospra", "'cercospra'"), ("cofee", "rust", "'cofee'"), ("cassava", "rust", ""), ("bean", "x", "")],
)
def test_likely_misspelling_is_logged(caplog, crop, label, hint):
    read(f"{crop}:\n  {label}:\n    adviser: Ana")
    assert hint in caplog.text and bool(caplog.text) == bool(hint)


@pytest.mark.parametrize(
    "labels",
    [
        {"x" * 101: {}},
        {"rust": {"name": "x" * 101}},
        {"rust": {"name": "two\nlines"}},
        {"rust": {"now": ["x"] * 13}},
        {f"l{n}": {"what": "x" * 999} for n in range(70)},
    ],
)
def test_decoding_enforces_the_limits(labels):
    with pytest.raises(msgspec.ValidationError):
        msgspec.json.decode(json.dumps({"crops": {"bean": labels}}), type=AdviceOverrides)


@given(
    st.lists(st.sampled_from([*"\n\t:-[]{}&*!|>'\"#?%é\\", " ", "\n    ", "what: ", "now: ", "x", "---"]), max_size=9)
)
def test_any_file_is_read_or_refused_in_one_line(pieces):
    try:
        overrides = read(RUST + "    what: x" + "".join(pieces))
    except ConfigError as error:
        assert re.fullmatch(r"mine\.yaml, line \d+: .+", str(error))
    else:
        assert round_trip_json(overrides) == overrides


@given(st.text("aB_ {}.%0é葉-", min_size=1, max_size=12).map("x{}x".format))
def test_any_name_finds_its_own_advice(name):
    overrides = read(yaml.safe_dump({name: {name: {"what": name}}}))
    assert Adviser(load_language("en"), overrides).advice(name.upper(), name).what == " ".join(name.split())
