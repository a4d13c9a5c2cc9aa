"""Reading a YAML file into msgspec Structs, so that a mistake names its line, its key and the fix.

Every value is read as text and converted to its field's type. YAML's own guesses would make `device: no`
a boolean and `interval: 0300` octal. A field's `Meta(description=...)` finishes the sentence "it must be";
without one, that is worded from its type and bounds.
"""

import difflib
import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec
import yaml

from edge.errors import ConfigError

MAX_DEPTH = 8
# Both leave every value as text, so that `no` is a word and `1:30` is not ninety.
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
QUOTE = "put text in quotes if it has a colon or starts with a symbol"


class YamlFile:
    prose = False

    def __init__(self, path: Path, content: bytes | None, *, max_bytes: int) -> None:
        """With `content`, `path` is only the name that mistakes are reported under."""
        self.path = path
        try:
            if content is None:
                with path.open("rb") as stream:
                    content = stream.read(max_bytes + 1)
            if len(content) > max_bytes:
                raise ConfigError(f"{path}: over {max_bytes >> 10} KB; shorten it")
            if not content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
                # Text pasted from a chat or a web page has no-break spaces, which YAML takes for letters.
                content = content.replace("\N{NO-BREAK SPACE}".encode(), b" ")
            self._check_shape(content)
            self.root: yaml.Node = yaml.compose(content, _Loader) or yaml.MappingNode("", [])
        except OSError as error:
            raise ConfigError(f"{path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            # A quote, a key or a bracket that never ends is noticed lines later, but a bad indent right where it is.
            scanning = isinstance(error, yaml.scanner.ScannerError) and "tab" not in str(error.problem)
            unfinished = scanning or "flow" in str(error.context)
            mark = (unfinished and error.context_mark) or error.problem_mark
            raise ConfigError(
                f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML ({error.problem}); "
                f"write `key: value`, indent with spaces, and {QUOTE}"
            ) from None
        except yaml.YAMLError:
            raise ConfigError(f"{path}: not YAML text; save it as plain text in UTF-8") from None

    def mistake(self, at: yaml.Node | yaml.Event, problem: str) -> ConfigError:
        return ConfigError(f"{self.path}, line {at.start_mark.line + 1 if at.start_mark else 1}: {problem}")

    def _check_shape(self, content: bytes) -> None:
        """Before the tree is built: deep nesting overflows libyaml's stack, and aliases multiply text."""
        depth = 0
        for event in yaml.parse(content, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise self.mistake(event, "nested too deeply; check the indentation and brackets")
            # Text that starts with & or ! would otherwise lose its first word without a sign.
            if self.prose and (getattr(event, "anchor", None) or getattr(event, "tag", None)):
                raise self.mistake(event, f"aliases and tags (*, &, !) are not read; write the text out, and {QUOTE}")


MAX_BYTES = 1 << 16
_NOTHING = ("null", "Null", "NULL", "~")
_SWITCH = {"yes": "true", "on": "true", "no": "false", "off": "false"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
Settings = TypeVar("Settings", bound=msgspec.Struct)
File = Annotated[Path, msgspec.Meta(description="the path of a file")]
Folder = Annotated[Path, msgspec.Meta(description="the path of a folder")]


class SettingsFile(YamlFile):
    def __init__(self, path: Path, content: bytes | None = None) -> None:
        super().__init__(path, content, max_bytes=MAX_BYTES)
        if self.root.start_mark is None:  # Not even `{}`.
            raise ConfigError(f"{path}: holds no settings; write one `key: value` a line")
        self.given = set(self._entries(self.root, ""))
        """The keys at the file's top level."""

    def locate(self, path: str) -> Path:
        return self.path.absolute().parent / os.path.expanduser(path)  # noqa: PTH111 (pathlib's can raise)

    def read(self, kind: type[Settings], base: Settings | None = None) -> Settings:
        """The file as a `kind`, laid over `base`. Relative paths in it are taken from the file's own folder."""
        settings: Settings = self._section(self.root, [kind], "", base)
        return settings

    def _section(self, node: yaml.Node, kinds: list[Any], prefix: str, base: Any) -> Any:
        entries = self._entries(node, prefix)
        by_tag = {kind.__struct_config__.tag: kind for kind in kinds}
        tag = None
        if None not in by_tag:
            _, chosen = entries.pop("type", (None, None))
            tag = chosen.value.lower() if isinstance(chosen, yaml.ScalarNode) else ""
            if tag not in by_tag:
                problem = f"cannot be {_quoted(tag)}" if tag else "is missing"
                raise self.mistake(chosen or node, f"{prefix}type {problem}; {suggest(tag, by_tag)}")
        fields = {field.name: field for field in msgspec.structs.fields(by_tag[tag])}
        for name, (key, _) in entries.items():
            if name not in fields:
                advice = suggest(name, fields) if fields else "remove it"
                raise self.mistake(key, f"unknown key {_quoted(prefix + name)}; {advice}")
        values = msgspec.structs.asdict(base) if base else {}
        for name, (_, value) in entries.items():
            values[name] = self._value(value, fields[name].type, prefix + name, values.get(name))
        for name, field in fields.items():
            if field.required and name not in values:
                raise self.mistake(node, f"{prefix}{name} is missing; add {_description(field.type)}")
        try:
            return by_tag[tag](**values)
        except ValueError as error:
            raise self.mistake(node, str(error)) from None

    def _value(self, node: yaml.Node, annotation: Any, key: str, base: Any) -> Any:
        bare = _bare(annotation)
        sections = [kind for kind in get_args(bare) or [bare] if hasattr(kind, "__struct_fields__")]
        if sections and isinstance(node, yaml.MappingNode):
            return self._section(node, sections, f"{key}.", base)
        if isinstance(node, yaml.SequenceNode) and all(isinstance(item, yaml.ScalarNode) for item in node.value):
            with suppress(msgspec.ValidationError):
                return msgspec.convert([item.value for item in node.value], annotation, strict=False)
        found = "a list" if isinstance(node, yaml.SequenceNode) else "a section"
        if isinstance(node, yaml.ScalarNode):
            found = _quoted(node.value) if node.value else "empty"
            choices = [choice for choice in _choices(bare if sections else annotation) if choice not in sections]
            if NoneType in choices and node.value in _NOTHING:
                return None
            if node.value and not _CONTROL.search(node.value):
                if Path in map(_bare, choices):
                    return self.locate(node.value)
                for choice in choices:
                    with suppress(msgspec.ValidationError):
                        return msgspec.convert(_spelled(node.value, choice), choice, strict=False)
        raise self.mistake(node, f"{key} is {found}; it must be {_description(annotation)}")

    def _entries(self, node: yaml.Node, prefix: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        if not isinstance(node, yaml.MappingNode):
            raise self.mistake(node, "expected one `key: value` a line, with a space after the colon")
        entries: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.mistake(key, "a key must be a plain word; check the brackets")
            if key.value in entries:
                raise self.mistake(key, f"{_quoted(prefix + key.value)} is given twice; keep one")
            entries[key.value] = (key, value)
        return entries


def suggest(word: str, choices: Iterable[str]) -> str:
    names = list(choices)
    nearest = difflib.get_close_matches(word.lower(), names, 1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"use one of {', '.join(names)}"


def _spelled(text: str, kind: Any) -> str:
    """A switch or a choice of words, however it was typed."""
    if _bare(kind) is bool:
        return _SWITCH.get(text.lower(), text)
    return text.lower() if get_origin(_bare(kind)) is Literal else text


def _quoted(text: str) -> str:
    """Cameras take a password before an `@` in their address, or after an `=`."""
    return "(not shown, as it may hold a password)" if "@" in text or "=" in text else repr(text[:80])


def _bare(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


def _choices(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _description(annotation: Any) -> str:
    if len(choices := _choices(annotation)) > 1:
        return ", or ".join(_description(choice) for choice in choices if choice is not NoneType)
    if get_origin(annotation) is Annotated:
        bare, meta = get_args(annotation)
        limits = {"at least": meta.ge, "above": meta.gt, "at most": meta.le, "below": meta.lt}
        bounds = " and ".join(f"{words} {limit:g}" for words, limit in limits.items() if limit is not None)
        return str(meta.description or f"{_description(bare)}, {bounds}")
    if get_origin(annotation) is Literal:
        return " or ".join(get_args(annotation))
    if get_origin(annotation) is tuple:
        return f"a list of {len(get_args(annotation))} in brackets"
    words = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
    return words.get(annotation, "a section of keys")
