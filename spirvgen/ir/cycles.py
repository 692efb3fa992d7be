"""The cycles of a graph."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from spirvgen.ir.cfg import postorder

_Node = TypeVar("_Node")


def cyclic_components(order: Sequence[_Node], parents: Mapping[_Node, Sequence[_Node]]) -> Iterator[list[_Node]]:
    """The strongly connected components that have a cycle. `order` is the graph's reverse postorder.

    By Kosaraju's algorithm: backwards from each node, in that order, lies just its own component.
    """
    unplaced = set(order)
    for node in order:
        if node in unplaced:
            component = postorder([node], lambda one: [parent for parent in parents[one] if parent in unplaced])
            unplaced.difference_update(component)
            if len(component) > 1 or node in parents[node]:
                yield component
