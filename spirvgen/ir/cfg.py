"""Analyses of control flow, and of any other graph."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from spirvgen.ir.values import Block, Function

_Node = TypeVar("_Node")


def postorder(roots: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]) -> list[_Node]:
    """The nodes that `roots` reach, each after its successors, cycles aside."""
    order: list[_Node] = []
    seen: set[_Node] = set()
    path: list[_Node] = []
    pending = [iter(roots)]
    while pending:
        for node in pending[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                pending.append(iter(successors(node)))
                break
        else:
            pending.pop()
            if path:
                order.append(path.pop())
    return order


def reverse_postorder(function: Function) -> list[Block]:
    """The reachable blocks, each after its dominators, with the first arm of a branch before the second."""
    return postorder(function.blocks[:1], _successors_backwards)[::-1]


def _successors_backwards(block: Block) -> Sequence[Block]:
    return block.successors[::-1]


def order_blocks(function: Function) -> None:
    """Put each block after its dominators, so that a sweep meets definitions before uses. Drop unreachable blocks."""
    ordered = reverse_postorder(function)
    if len(ordered) < len(function.blocks):
        reachable = set(ordered)
        for block in ordered:
            for phi in block.phis():
                entries = zip(phi.operands, phi.blocks, strict=True)
                phi.operands = [value for value, parent in entries if parent in reachable]
                phi.blocks = [parent for parent in phi.blocks if parent in reachable]
    function.blocks = ordered


def predecessors(blocks: Sequence[Block]) -> dict[Block, list[Block]]:
    """The parents of each block, once each."""
    parents: dict[Block, list[Block]] = {block: [] for block in blocks}
    for block in blocks:
        for successor in block.successors:
            known = parents[successor]
            if not known or known[-1] is not block:
                known.append(block)
    return parents


def edges_back(order: Sequence[Block]) -> list[tuple[Block, Block]]:
    """Those among these blocks that lead to no later one. Without them, no cycle is left."""
    rank = {block: place for place, block in enumerate(order)}
    return [(one, to) for one, place in rank.items() for to in one.successors if to in rank and rank[to] <= place]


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


def blocks_in_cycles(function: Function) -> set[Block]:
    order = reverse_postorder(function)
    return {block for component in cyclic_components(order, predecessors(order)) for block in component}


class Dominators:
    """The dominator tree, by the iterative algorithm of Cooper, Harvey and Kennedy."""

    def __init__(self, function: Function) -> None:
        self.order = order = reverse_postorder(function)
        self.predecessors = predecessors(order)
        self._rank = {block: rank for rank, block in enumerate(order)}
        self.parent: dict[Block, Block] = {order[0]: order[0]}
        self._settle(order)
        self.children: dict[Block, list[Block]] = {block: [] for block in order}
        for block in order[1:]:
            self.children[self.parent[block]].append(block)
        # A block's subtree is a range of the tree's postorder, which makes a query constant-time.
        sizes = dict.fromkeys(order, 1)
        for block in order[:0:-1]:
            sizes[self.parent[block]] += sizes[block]
        self.span: dict[Block, tuple[int, int]] = {order[0]: (0, len(order) - 1)}
        for block in order:
            start = self.span[block][0]
            for child in self.children[block]:
                self.span[child] = start, start + sizes[child] - 1
                start += sizes[child]

    def dominates(self, above: Block, below: Block) -> bool:
        first, last = self.span[above]
        return first <= self.span[below][1] <= last

    def common(self, one: Block, other: Block) -> Block:
        """The nearest block that dominates both."""
        while one is not other:
            if self._rank[one] < self._rank[other]:
                one, other = other, one
            one = self.parent[one]
        return one

    def _settle(self, order: list[Block]) -> None:
        """One round is enough, unless an edge back to a block then changes that block's own parent."""
        self._improve(order[1:])
        rank, parents = self._rank, self.predecessors
        is_settled = not self._improve([one for one in order[1:] if rank[parents[one][-1]] >= rank[one]])
        while not is_settled and self._improve(order[1:]):
            pass

    def _improve(self, blocks: list[Block]) -> bool:
        tree, changed = self.parent, False
        for block in blocks:
            nearest = None
            for parent in self.predecessors[block][::-1]:  # so that the walk up the tree never starts over
                if parent in tree:
                    nearest = self.common(nearest, parent) if nearest else parent
            if nearest and tree.get(block) is not nearest:
                tree[block], changed = nearest, True
        return changed


class NearestDominators:
    """Which of a few marked blocks is the nearest to dominate a block, without a walk up the tree."""

    def __init__(self, dominators: Dominators, marked: Iterable[Block]) -> None:
        self._span = span = dominators.span
        # Their subtrees nest, and so cut the postorder into stretches that have one answer each.
        edges = [(span[block][0], 1, -span[block][1], block) for block in marked]
        edges += [(span[block][1] + 1, 0, 0, block) for *_, block in edges]
        edges.sort(key=lambda edge: edge[:3])
        self._starts = [edge[0] for edge in edges]
        self._answers: list[Block | None] = [None]
        around: list[Block | None] = [None]
        for _, opens, _, block in edges:
            if opens:
                around.append(block)
            else:
                around.pop()
            self._answers.append(around[-1])

    def above(self, block: Block) -> Block | None:
        """It may be the block itself."""
        return self._answers[bisect_right(self._starts, self._span[block][1])]
