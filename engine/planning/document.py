"""YAML as a tree of text that knows its lines. What a value means is left to its option's type."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from attrs import define

from ..errors import EngineError

MAX_BYTES = 2_000_000
MAX_DEPTH = 30
MAX_VALUES = 200_000
"""With aliases expanded."""


@define
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    where: str
    folder: Path
    """What a relative path in it is relative to."""
    blank: bool = False
    """Nothing was written, as happens when an unquoted #hashtag is taken for a comment."""

    def error(self, message: object) -> EngineError:
        return EngineError(f"{self.where}: {message}")

    def like(self, value: "str | list[Node] | dict[str, Node] | None") -> "Node":
        return Node(value, self.where, self.folder)

    def copy(self) -> "Node":
        value = self.value
        if isinstance(value, list):
            value = [item.copy() for item in value]
        elif isinstance(value, dict):
            value = {key: item.copy() for key, item in value.items()}
        return Node(value, self.where, self.folder, self.blank)

    def entries(self, what: str) -> dict[str, "Node"]:
        if self.value is None:
            self.value, self.blank = {}, False
        if not isinstance(self.value, dict):
            raise self.error(f"{what} must be a block of `key: value` lines")
        return self.value


def read_document(file: Path) -> Node:
    try:
        with file.open("rb") as stream:
            source = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise EngineError(
            f"cannot read {file}: {error.strerror}. `engine init .` writes the shipped pipelines."
        ) from error
    if len(source) > MAX_BYTES:
        raise EngineError(f"{file} is larger than a pipeline file may be ({MAX_BYTES:,} bytes)")
    return parse(source, str(file), file.absolute().parent, numbered=True)


def as_node(value: Any, where: str, folder: Path) -> Node:
    """A value given in Python or JSON, as if it had been written in YAML."""
    node = Node(None, where, folder)
    if isinstance(value, Mapping):
        node.value = {str(key): as_node(item, where, folder) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        node.value = [as_node(item, where, folder) for item in value]
    elif value is not None:
        node.value = str(value)
    return node


def to_yaml(value: Any) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True)


def parse(source: str | bytes, name: str, folder: Path, numbered: bool = False) -> Node:
    parser = _Parser(yaml.parse(source, Loader=yaml.CSafeLoader), name, folder, numbered)
    try:
        documents = [
            parser.node(next(parser.events), 0)
            for event in parser.events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        raise EngineError(f"{parser.where(error.problem_mark)}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise EngineError(f"{name} is not text in UTF-8") from error
    if len(documents) > 1:
        raise documents[1].error("a second document begins here; remove the `---`")
    return documents[0] if documents else Node(None, name, folder, blank=True)


class _Parser:
    def __init__(self, events: Iterator[Any], name: str, folder: Path, numbered: bool) -> None:
        self.events, self.name, self.folder, self.numbered = events, name, folder, numbered
        self.anchors: dict[str, tuple[Node, int, int, int]] = {}
        self.values = self.characters = self.deepest = 0

    def where(self, mark: Any) -> str:
        return f"{self.name}:{mark.line + 1}" if self.numbered and mark else self.name

    def node(self, event: Any, depth: int) -> Node:
        node = Node(None, self.where(event.start_mark), self.folder)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise node.error(
                    f"*{event.anchor} names no finished anchor; quote it if it is text"
                )
            original, values, characters, height = self.anchors[str(event.anchor)]
            self._count(node, values, characters, depth + height)
            return original.copy()
        if event.tag:
            raise node.error(f"tags such as {event.tag} are not allowed")
        values, characters = self.values, self.characters
        self._count(node, 1, len(getattr(event, "value", "")), depth)
        if isinstance(event, yaml.ScalarEvent):
            null = not event.style and event.value in ("", "~", "null", "Null", "NULL")
            node.value, node.blank = None if null else event.value, null and not event.value
        else:
            children = []
            while not isinstance(child := next(self.events), yaml.CollectionEndEvent):
                children.append(self.node(child, depth + 1))
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node.value = children if is_list else _mapping(children)
        if event.anchor:
            size = self.values - values, self.characters - characters
            self.anchors[event.anchor] = (node, *size, self.deepest - depth)
        return node

    def _count(self, node: Node, values: int, characters: int, depth: int) -> None:
        self.values += values
        self.characters += characters
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise node.error(f"a pipeline may be nested at most {MAX_DEPTH} deep")
        if self.values > MAX_VALUES or self.characters > MAX_BYTES:
            raise node.error(
                f"a pipeline may hold at most {MAX_VALUES:,} values and {MAX_BYTES:,} characters, "
                "with its aliases expanded"
            )


def _mapping(children: list[Node]) -> dict[str, Node]:
    merged: dict[str, Node] = {}
    entries: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise key.error("a key must be text; quote it")
        if key.value == "<<":
            merged |= value.entries("what << merges")
        elif key.value in entries:
            raise key.error(f"{key.value!r} is given twice")
        else:
            value.where = key.where
            entries[key.value] = value
    return merged | entries
