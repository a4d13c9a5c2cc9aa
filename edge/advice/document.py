"""A YAML file of prose, under keys that its writer chooses."""

from collections.abc import Collection

import yaml

from edge.config.loader import QUOTE, YamlFile, suggest


class Document(YamlFile):
    prose = True

    def section(self, node: yaml.Node, keys: Collection[str] | None = None) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """Each key's own node and its value's. Without `keys`, any are allowed."""
        if isinstance(node, yaml.ScalarNode) and not node.value:
            return {}
        if not isinstance(node, yaml.MappingNode):
            raise self.mistake(node, "expected one indented `key: value` a line, with a space after the colon")
        entries: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            name = self.text(key, "a key", 100)
            if keys is not None and name not in keys:
                raise self.mistake(key, f"unknown key {name!r}; {suggest(name, keys)}")
            if name in entries:
                raise self.mistake(key, f"{name!r} is given twice; keep one")
            entries[name] = key, value
        return entries

    def text(self, node: yaml.Node, what: str, longest: int) -> str:
        """As one line, however the writer wrapped it."""
        if not isinstance(node, yaml.ScalarNode):
            raise self.mistake(node, f"{what} must be plain text; {QUOTE}")
        text = " ".join(node.value.split())
        if not text:
            raise self.mistake(node, f"{what} is empty; write it or remove the line")
        if len(text) > longest:
            raise self.mistake(node, f"{what} has {len(text)} characters; shorten it to {longest}")
        if any(char < " " or "\x7f" <= char <= "\x9f" or "\ud800" <= char <= "\udfff" for char in set(text)):
            raise self.mistake(node, f"{what} holds a control character; remove it, or use single quotes")
        return text
