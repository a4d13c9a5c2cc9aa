"""Reading a YAML file into msgspec Structs, so that a mistake names its line, its key and the fix.

Every value is read as text and converted to its field's type. YAML's own guesses would make `device: no`
a boolean and `interval: 0300` octal. A field's `Meta(description=...)` finishes the sentence "it must be".
"""

import difflib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
import yaml

from edge.errors import ConfigError

MAX_BYTES = 1 << 16
Settings = TypeVar("Settings", bound=msgspec.Struct)


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as stream:
                content = stream.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise ConfigError(f"{path}: over {MAX_BYTES >> 10} KB, too large for a config file")
            root = yaml.compose(content, yaml.BaseLoader)
        except OSError as error:
            raise ConfigError(f"{path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            mark = error.context_mark or error.problem_mark
            raise ConfigError(
                f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML ({error.problem}); "
                "write `key: value`, indent with spaces, and close every bracket and quote"
            ) from None
        except (yaml.YAMLError, RecursionError):
            raise ConfigError(f"{path}: not YAML text; save it as plain text in UTF-8") from None
        if root is None:
            raise ConfigError(f"{path}: holds no settings; write one `key: value` a line")
        self._root = root
        self.given = set(self._entries(root, ""))
        """The keys at the file's top level."""

    def locate(self, path: str) -> Path:
        return self.path.absolute().parent / os.path.expanduser(path)  # noqa: PTH111 (pathlib's can raise)

    def read(self, kind: type[Settings]) -> Settings:
        """The file as a `kind`. Relative paths in it are taken from the file's own folder."""
        settings: Settings = self._section(self._root, [kind], "")
        return settings

    def _section(self, node: yaml.Node, kinds: list[Any], prefix: str) -> Any:
        entries = self._entries(node, prefix)
        by_tag = {kind.__struct_config__.tag: kind for kind in kinds}
        tag = None
        if None not in by_tag:
            _, chosen = entries.pop("type", (None, None))
            tag = chosen.value if isinstance(chosen, yaml.ScalarNode) else ""
            if tag not in by_tag:
                problem = f"cannot be {tag!r}" if tag else "is missing"
                raise self._mistake(chosen or node, f"{prefix}type {problem}; {suggest(tag, by_tag)}")
        fields = {field.name: field for field in msgspec.structs.fields(by_tag[tag])}
        for name, (key, _) in entries.items():
            if name not in fields:
                advice = suggest(name, fields) if fields else "remove it"
                raise self._mistake(key, f"unknown key {prefix + name!r}; {advice}")
        values = {
            name: self._value(value, fields[name].type, prefix + name) for name, (_, value) in entries.items()
        }
        for name, field in fields.items():
            if field.required and name not in values:
                raise self._mistake(node, f"{prefix}{name} is missing; add {_description(field.type)}")
        return by_tag[tag](**values)

    def _value(self, node: yaml.Node, annotation: Any, key: str) -> Any:
        bare = annotation.__origin__
        sections = [kind for kind in get_args(bare) or [bare] if hasattr(kind, "__struct_fields__")]
        if sections and isinstance(node, yaml.MappingNode):
            return self._section(node, sections, f"{key}.")
        found = "a list" if isinstance(node, yaml.SequenceNode) else "a section"
        if isinstance(node, yaml.ScalarNode):
            found = repr(node.value[:80]) if node.value else "empty"
            if node.value and node.value.isprintable() and not sections:
                if bare is Path:
                    return self.locate(node.value)
                with suppress(msgspec.ValidationError):
                    return msgspec.convert(node.value, annotation, strict=False)
        raise self._mistake(node, f"{key} is {found}; it must be {_description(annotation)}")

    def _entries(self, node: yaml.Node, prefix: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        if not isinstance(node, yaml.MappingNode):
            raise self._mistake(node, "expected one `key: value` a line, with a space after the colon")
        entries: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._mistake(key, "a key must be a plain word; check the brackets")
            if key.value in entries:
                raise self._mistake(key, f"{prefix + key.value!r} is given twice; keep one")
            entries[key.value] = (key, value)
        return entries

    def _mistake(self, node: yaml.Node, problem: str) -> ConfigError:
        return ConfigError(f"{self.path}, line {node.start_mark.line + 1}: {problem}")


def suggest(word: str, choices: Iterable[str]) -> str:
    names = list(choices)
    nearest = difflib.get_close_matches(word.lower(), names, 1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"use one of {', '.join(names)}"


def _description(annotation: Any) -> str:
    return str(annotation.__metadata__[0].description)
