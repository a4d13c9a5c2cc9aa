"""Reads YAML files, so that a mistake in one is reported with its line, its key and the fix.

`YamlFile` parses a file and walks its mappings. `SettingsFile` builds on it to fill msgspec Structs.

Every value is read as text and then converted to its field's type, because YAML's own guesses would make
`device: no` a boolean and `interval: 0300` octal. A field's `Meta(description=...)` finishes the sentence "it must
be ..." in an error message. A field without one is described from its type and bounds.
"""

import difflib
import logging
import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

import msgspec
import yaml

from edge.errors import ConfigError

log = logging.getLogger(__name__)

MAX_DEPTH = 8
MAX_SETTINGS_BYTES = 64 * 1024
QUOTING_HINT = "put text in quotes if it has a colon or starts with a symbol"

File = Annotated[Path, msgspec.Meta(description="the path of a file")]
Folder = Annotated[Path, msgspec.Meta(description="the path of a folder")]
SettingsT = TypeVar("SettingsT", bound=msgspec.Struct)

# Both loaders leave every value as text. The C one is much faster, but PyYAML may be built without it.
_TextLoader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULL_WORDS = ("null", "Null", "NULL", "~")
_BOOLEAN_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_HASH_IN_NAME = re.compile(r"\s+#\d")
_HASH_IN_PROSE = re.compile(r"\s+#([^\s#]|\s+\d)")
_COMMENT_AFTER_NAME = re.compile(r"\s+#+(\s|\Z)")
_COMMENT_AFTER_PROSE = re.compile(r"\s{2,}#+(\s|\Z)")
_TYPE_DESCRIPTIONS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


class MappingItem(NamedTuple):
    """One `key: value` of a YAML mapping. Each node knows its line."""

    key: yaml.Node
    value: yaml.Node


class YamlFile:
    """A parsed YAML file whose values are all text. Every problem with it is raised as a one-line `ConfigError`."""

    allows_aliases_and_tags = True
    expected_mapping = "one `key: value` a line"

    def __init__(self, path: Path, content: bytes | None = None, *, max_bytes: int, strict: bool = False) -> None:
        """Parse the file. If `content` is given, `path` is only the name that mistakes are reported under.

        With `strict`, text that `read_whole_text` would warn of is an error.
        """
        self.path = path
        self._strict = strict
        try:
            if content is None:
                with path.open("rb") as stream:
                    content = stream.read(max_bytes + 1)
            if len(content) > max_bytes:
                raise ConfigError(f"{path}: over {max_bytes // 1024} KB; shorten it")
            text = _decode(content)
            self._check_structure(text)
            self._lines = text.splitlines()
            self.root: yaml.Node = yaml.compose(text, _TextLoader) or yaml.MappingNode("", [])
        except OSError as error:
            raise ConfigError(f"{path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            raise self._error_at_mark(
                _locate_syntax_error(error),
                f"not valid YAML ({error.problem}); write `key: value`, indent with spaces, and {QUOTING_HINT}",
            ) from None
        except yaml.YAMLError:
            raise ConfigError(f"{path}: not YAML text; save it as plain text in UTF-8") from None

    def error_at(self, node: yaml.Node | yaml.Event, problem: str) -> ConfigError:
        """Return an error that names this file and the node's line."""
        return self._error_at_mark(node.start_mark, problem)

    def read_mapping(self, node: yaml.Node, prefix: str = "") -> dict[str, MappingItem]:
        """Return a mapping's items by key. `prefix` is put before a key in messages, as in `mqtt.port`."""
        if not isinstance(node, yaml.MappingNode):
            raise self.error_at(node, f"expected {self.expected_mapping}, with a space after the colon")
        items: dict[str, MappingItem] = {}
        for key, value in node.value:
            name = self.read_key(key)
            if name in items:
                raise self.error_at(key, f"{_quote(prefix + name)} is given twice; keep one")
            items[name] = MappingItem(key, value)
        return items

    def read_key(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self.error_at(node, "a key must be a plain word; check the brackets")
        return str(node.value)

    def read_whole_text(self, node: yaml.ScalarNode, *, is_prose: bool) -> str:
        """Return a value with the part that YAML would wrongly take for a comment, as in `Bed #3`.

        A warning says how anything but an evident comment was read. It is no error, since a device must keep running
        on the files that it had before an upgrade. Prose is likelier to hold a `#` than a name or a path is.
        """
        text = str(node.value)
        if node.style or not text:  # Quoted text and blocks are never cut.
            return text
        start, end = node.start_mark, node.end_mark
        line = self._lines[end.line]
        rest = line[end.column :].rstrip()
        if is_prose and self._lines[start.line][start.column] in "&!":
            self._warn_of_unquoted(node, "its first word is read as a YAML tag or anchor")
        if (_HASH_IN_PROSE if is_prose else _HASH_IN_NAME).match(rest):
            self._warn_of_unquoted(node, "the `#` is read as part of it, though YAML takes it for a comment")
            return text + rest
        if rest.lstrip().startswith("#"):
            if not (_COMMENT_AFTER_PROSE if is_prose else _COMMENT_AFTER_NAME).match(rest):
                self._warn_of_unquoted(node, "the rest of the line from `#` is read as a comment")
        elif is_prose and not rest:
            next_line = "".join(self._lines[end.line + 1 : end.line + 2])
            if _HASH_IN_PROSE.match(next_line) and _count_indent(next_line) > _count_indent(self._lines[start.line]):
                self._warn_of_unquoted(node, "the next line, which starts with `#`, is read as a comment")
        return text

    def check_keys(self, items: dict[str, MappingItem], known: Collection[str], prefix: str = "") -> None:
        """Refuse the first key that is not among `known`, and suggest the nearest that is."""
        for name, item in items.items():
            if name not in known:
                raise self.error_at(item.key, f"unknown key {_quote(prefix + name)}; {suggest(name, known)}")

    def _warn_of_unquoted(self, node: yaml.Node, reading: str) -> None:
        error = self.error_at(node, f"this text is not in quotes, and {reading}; put quotes around the text you mean")
        if self._strict:
            raise error
        log.warning("%s", error)

    def _error_at_mark(self, mark: Any, problem: str) -> ConfigError:
        line = mark.line + 1 if mark else 1
        return ConfigError(f"{self.path}, line {line}: {problem}")

    def _check_structure(self, text: str) -> None:
        """Check the parser's events before the tree is built, because deep nesting overflows libyaml's stack."""
        depth = 0
        for event in yaml.parse(text, _TextLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > MAX_DEPTH:
                raise self.error_at(event, "nested too deeply; check the indentation and brackets")
            has_alias_or_tag = getattr(event, "anchor", None) or getattr(event, "tag", None)
            if has_alias_or_tag and not self.allows_aliases_and_tags:
                raise self.error_at(
                    event, f"aliases and tags (*, &, !) are not read; write the text out, and {QUOTING_HINT}"
                )


class SettingsFile(YamlFile):
    """A config or a recipe, which `read` converts to a msgspec Struct."""

    def __init__(self, path: Path, content: bytes | None = None, *, strict: bool = False) -> None:
        super().__init__(path, content, max_bytes=MAX_SETTINGS_BYTES, strict=strict)
        if self.root.start_mark is None:  # The file is blank or all comments. A written `{}` has a position.
            raise ConfigError(f"{path}: holds no settings; write one `key: value` a line")
        self.given = set(self.read_mapping(self.root))
        """The keys at the file's top level."""
        self.written: dict[str, str] = {}
        """Each value that `read` has converted, as it is written, by a key such as `alerts.confirm`."""

    def locate(self, path: str) -> Path:
        """Return `path` as an absolute one, taking a relative path from this file's folder."""
        return self.path.absolute().parent / os.path.expanduser(path)  # noqa: PTH111 (pathlib's can raise)

    def read(self, kind: type[SettingsT], base: SettingsT | None = None) -> SettingsT:
        """Convert the file to the Struct `kind`. Keys that the file leaves out keep their values from `base`."""
        settings: SettingsT = self._read_struct(self.root, [kind], "", base)
        return settings

    def _read_struct(self, node: yaml.Node, structs: list[Any], prefix: str, base: Any) -> Any:
        """Convert a mapping to one of `structs`. If they are tagged, its `type` key chooses among them."""
        items = self.read_mapping(node, prefix)
        struct = structs[0]
        if struct.__struct_config__.tag is not None:
            struct = self._choose_struct(node, items.pop("type", None), structs, prefix)
        fields = {field.name: field for field in msgspec.structs.fields(struct)}
        self.check_keys(items, fields, prefix)
        values = msgspec.structs.asdict(base) if base else {}
        for name, item in items.items():
            values[name] = self._read_value(item.value, fields[name].type, prefix + name, values.get(name))
        for name, field in fields.items():
            if field.required and name not in values:
                raise self.error_at(node, f"{prefix}{name} is missing; add {_describe(field.type)}")
        try:
            return struct(**values)
        except ValueError as error:  # From the Struct's own `__post_init__`.
            raise self.error_at(node, str(error)) from None

    def _choose_struct(self, section: yaml.Node, type_item: MappingItem | None, structs: list[Any], prefix: str) -> Any:
        by_tag = {struct.__struct_config__.tag: struct for struct in structs}
        node = type_item.value if type_item else section
        tag = node.value.lower() if isinstance(node, yaml.ScalarNode) else ""
        if tag not in by_tag:
            problem = f"cannot be {_quote(tag)}" if tag else "is missing"
            raise self.error_at(node, f"{prefix}type {problem}; {suggest(tag, by_tag)}")
        return by_tag[tag]

    def _read_value(self, node: yaml.Node, annotation: Any, key: str, base: Any) -> Any:
        """Convert a section, a list or a single value to the type `annotation`."""
        members = _union_members(_strip_meta(annotation))
        structs = [member for member in members if hasattr(member, "__struct_fields__")]
        if isinstance(node, yaml.MappingNode):
            if structs:
                return self._read_struct(node, structs, f"{key}.", base)
            found = "a section"
        elif isinstance(node, yaml.SequenceNode):
            if all(isinstance(item, yaml.ScalarNode) for item in node.value):
                self.written[key] = ", ".join(item.value for item in node.value)
                with suppress(msgspec.ValidationError):
                    return msgspec.convert([item.value for item in node.value], annotation, strict=False)
            found = "a list"
        else:
            # A field such as `bool | TlsConfig` takes a single value as well as a section.
            types = [member for member in members if member not in structs] if structs else _union_members(annotation)
            text = self.written[key] = self._read_scalar(node, types)
            with suppress(msgspec.ValidationError):
                return self._convert_scalar(text, types)
            found = _quote(text) if text else "empty"
        raise self.error_at(node, f"{key} is {found}; it must be {_describe(annotation)}")

    def _read_scalar(self, node: Any, types: Collection[Any]) -> str:
        """Return a single value's text. Only a path, or text that has no pattern to fit, can go on past a `#`.

        Such text is prose if it has a length limit, as a device's display name does, and is otherwise a name.
        """
        for annotation in types:
            meta = get_args(annotation)[1] if get_origin(annotation) is Annotated else msgspec.Meta()
            if _strip_meta(annotation) in (str, Path) and not meta.pattern and node.value not in _NULL_WORDS:
                return self.read_whole_text(node, is_prose=bool(meta.max_length))
        return str(node.value)

    def _convert_scalar(self, text: str, types: Collection[Any]) -> Any:
        """Convert `text` to the first of `types` that it fits, or raise `msgspec.ValidationError`."""
        if NoneType in types and text in _NULL_WORDS:
            return None
        if text and not _CONTROL_CHARACTER.search(text):
            if Path in map(_strip_meta, types):
                return self.locate(text)
            for annotation in types:
                with suppress(msgspec.ValidationError):
                    return msgspec.convert(_normalise_word(text, annotation), annotation, strict=False)
        raise msgspec.ValidationError


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return the end of an error message: the choice nearest to a misspelt `word`, or else all the choices."""
    names = list(choices)
    nearest = difflib.get_close_matches(word.lower(), names, 1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"use one of {', '.join(names)}"


def _decode(content: bytes) -> str:
    """Decode UTF-8 or UTF-16 with PyYAML's own reader, and turn no-break spaces into spaces.

    Text pasted from a chat or a web page has no-break spaces, which YAML takes for letters.
    """
    text: str = yaml.reader.Reader(content).prefix(len(content))
    # The reader leaves the byte-order mark in, and marks the end with a NUL.
    return text.removeprefix("\ufeff").removesuffix("\0").replace("\N{NO-BREAK SPACE}", " ")


def _count_indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _locate_syntax_error(error: yaml.MarkedYAMLError) -> Any:
    """Return the position that the user has to mend.

    The parser notices a bad indent where it is. It notices a quote, key or bracket that is never closed only lines
    later, so for those the position is where they began.
    """
    unclosed_text = isinstance(error, yaml.scanner.ScannerError) and "tab" not in str(error.problem)
    unclosed_bracket = "flow" in str(error.context)
    if (unclosed_text or unclosed_bracket) and error.context_mark:
        return error.context_mark
    return error.problem_mark


def _normalise_word(text: str, annotation: Any) -> str:
    """Let a boolean be written yes, no, on or off, and a choice among words be written in any case."""
    bare_type = _strip_meta(annotation)
    if bare_type is bool:
        return _BOOLEAN_WORDS.get(text.lower(), text)
    return text.lower() if get_origin(bare_type) is Literal else text


def _quote(text: str) -> str:
    """Quote a user's text for a message, unless it may hold a password.

    Cameras take a password before an `@` in their address, or after an `=`.
    """
    return "(not shown, as it may hold a password)" if "@" in text or "=" in text else repr(text[:80])


def _strip_meta(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


def _union_members(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _describe(annotation: Any) -> str:
    """Say which values a type allows, in words that follow "it must be"."""
    members = _union_members(annotation)
    if len(members) > 1:
        return ", or ".join(_describe(member) for member in members if member is not NoneType)
    if get_origin(annotation) is Annotated:
        bare_type, meta = get_args(annotation)
        limits = {"at least": meta.ge, "above": meta.gt, "at most": meta.le, "below": meta.lt}
        bounds = " and ".join(f"{words} {limit:g}" for words, limit in limits.items() if limit is not None)
        return str(meta.description or f"{_describe(bare_type)}, {bounds}")
    if get_origin(annotation) is Literal:
        return " or ".join(get_args(annotation))
    if get_origin(annotation) is tuple:
        return f"a list of {len(get_args(annotation))} in brackets"
    return _TYPE_DESCRIPTIONS.get(annotation, "a section of keys")
