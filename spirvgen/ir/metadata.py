"""Metadata, kept as text until something asks for it: most of a `-g` module is never looked at."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple


class Reference(NamedTuple):
    """`!7`. Nodes refer to each other in cycles, so a reference is followed only on request."""

    name: str


class Node(NamedTuple):
    """`!{...}` has the kind "" and `items`; `!DIFile(filename: ...)` has the kind "DIFile" and `fields`.

    An item or field is a `Reference`, a `Node`, a constant, a number, text (a string or a keyword) or None.
    """

    kind: str
    items: tuple[Any, ...]
    fields: dict[str, Any]


class MetadataTable:
    def __init__(self) -> None:
        self.texts: dict[str, str] = {}  # by name, without the "!"
        self.parse: Callable[[str], Any] = str
        self._parsed: dict[str, Any] = {}

    def resolve(self, item: Any) -> Any:
        """The node that `item` refers to, or `item` itself if it is no reference."""
        if not isinstance(item, Reference):
            return item
        if item.name not in self._parsed:
            self._parsed[item.name] = self.parse(self.texts[item.name])
        return self._parsed[item.name]

    def items(self, node: Any) -> list[Any]:
        """The resolved items of a tuple or of a reference to one; none for None."""
        node = self.resolve(node)
        return [self.resolve(item) for item in node.items] if isinstance(node, Node) else []

    def named(self, name: str) -> list[Any]:
        """The nodes of named metadata, such as `opencl.ocl.version`."""
        return self.items(Reference(name)) if name in self.texts else []

    def attached(self, source: str, kind: str) -> Node | None:
        """The node that `!kind` attaches to the instruction, function or variable whose line is `source`."""
        at = source.rfind(f" !{kind} !")
        found = re.compile(r"\d+").match(source, at + len(kind) + 4) if at > source.rfind('"') else None
        node: Node | None = self.resolve(Reference(found[0])) if found else None
        return node
