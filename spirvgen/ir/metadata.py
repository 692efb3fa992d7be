"""Metadata, kept as text until something asks for it: most of a `-g` module is never looked at."""

from __future__ import annotations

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


class Location(NamedTuple):
    """A place in the front end's source. The file is "" and a number is 0 where debug info doesn't say."""

    file: str
    line: int
    column: int
    inlined_at: Location | None  # the call that this code was inlined into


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
        if not isinstance(node, Node):
            return []
        return [item if isinstance(item, str) else self.resolve(item) for item in node.items]

    def named(self, name: str) -> list[Any]:
        """The nodes of named metadata, such as `opencl.ocl.version`."""
        return self.items(Reference(name)) if name in self.texts else []

    def field(self, node: Node | None, name: str) -> Node | None:
        """The node that a field refers to. None if the node or the field is missing, or it holds something else."""
        found = self.resolve(node.fields.get(name)) if node else None
        return found if isinstance(found, Node) else None

    def place(self, location: Reference | None) -> Location | None:
        """Where the instruction, function or variable that has this debug location was written."""
        node = self.resolve(location)
        node = self.field(node, "var") or node
        calls: dict[int, Node] = {}
        while node and id(node) not in calls:
            calls[id(node)] = node
            node = self.field(node, "inlinedAt")
        place = None
        for node in reversed(calls.values()):
            file = self.field(node, "file") or self.field(self.field(node, "scope"), "file")
            name = file.fields.get("filename", "") if file else ""
            place = Location(name, node.fields.get("line", 0), node.fields.get("column", 0), place)
        return place
