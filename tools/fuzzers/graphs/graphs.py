"""Graphs as programs.

Each block mixes a few variables and picks a successor by one of them. When its fuel runs out, a run takes the shortest
way to a return.
"""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Final

from spirvgen.ir.cfg import postorder

VARIABLES: Final = 3
FUEL: Final = 150
MASK: Final = 0xFFFFFFFF


@dataclass
class Graph:
    """The successors of each block. A run starts at block 0, and never goes where there is no way to a return."""

    successors: list[list[int]]
    traps: frozenset[int] = frozenset()  # the blocks without successors that don't return
    calls: Mapping[int, str] = field(default_factory=dict)  # the function that a block calls, where it calls one
    stride: int = 0  # a run starts with this many steps to the next block for each unit of its seed, so as to go deep

    def __post_init__(self) -> None:
        self.blocks = sorted(postorder([0], self.successors.__getitem__))
        self.parents: dict[int, list[int]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for target in self.successors[block]:
                self.parents[target].append(block)
        queue = [block for block in self.blocks if not self.successors[block] and block not in self.traps]
        self.way_out = dict.fromkeys(queue, 0)  # the index of the successor that is nearest to a return
        for block in queue:
            for parent in self.parents[block]:
                if parent not in self.way_out:
                    self.way_out[parent] = self.successors[parent].index(block)
                    queue.append(parent)

    def odds(self, block: int) -> int:
        """Of 32 draws, a bit for each that follows the variables. The others take the way out."""
        targets = self.successors[block]
        return sum(1 << draw for draw in range(32) if targets[draw % len(targets)] in self.way_out)

    def onward(self, block: int) -> int:
        """The index of the nearest later successor that leads to a return, if there is one."""
        later = [target for target in self.successors[block] if target > block and target in self.way_out]
        nearest = min(later, key=lambda target: (not self.successors[target], target), default=None)
        return self.way_out.get(block, 0) if nearest is None else self.successors[block].index(nearest)

    def run(self, seed: int) -> tuple[int, list[int]]:
        """The result and the path."""
        values, path = [seed] * VARIABLES, [0]
        while True:
            block, targets = path[-1], self.successors[path[-1]]
            both = values[block // 3 % VARIABLES] ^ values[block // 9 % VARIABLES] >> 7
            values[block % VARIABLES] = mixed = (both + len(path)) * 2654435761 + block & MASK
            if not targets:
                return sum(values) & MASK, path
            draw = mixed >> 27
            is_free = len(path) < FUEL and self.odds(block) >> draw & 1
            way = draw % len(targets) if is_free else self.way_out[block]
            path.append(targets[self.onward(block) if len(path) < seed * self.stride else way])

    def text(self, name: str) -> str:
        """A function that computes the result. It passes `%log` on to those that it calls."""
        lines = [f"define spir_func i32 @{name}(i32 %seed, ptr addrspace(1) %log) {{"]
        lines += ["%turns = alloca i32", "store i32 0, ptr %turns", f"%start = mul i32 %seed, {self.stride}"]
        for index in range(VARIABLES):
            lines += [f"%v{index} = alloca i32", f"store i32 %seed, ptr %v{index}"]
        lines.append("br label %b0")
        for block in self.blocks:
            lines.append("\n".join([f"b{block}:", *self._lines(block)]).replace("#", f".{block}"))
        return "\n".join([*lines, "}\n"])

    def _lines(self, block: int) -> list[str]:
        targets = [f"label %b{target}" for target in self.successors[block]]
        lines = [
            f"%a# = load i32, ptr %v{block // 3 % VARIABLES}\n%b# = load i32, ptr %v{block // 9 % VARIABLES}",
            "%t# = load i32, ptr %turns\n%turn# = add i32 %t#, 1\nstore i32 %turn#, ptr %turns",
            "%c# = lshr i32 %b#, 7\n%both# = xor i32 %a#, %c#\n%d# = add i32 %both#, %turn#",
            f"%e# = mul i32 %d#, 2654435761\n%mixed# = add i32 %e#, {block}",
            f"store i32 %mixed#, ptr %v{block % VARIABLES}",
        ]
        if block in self.calls:
            lines.append(f"call spir_func void @{self.calls[block]}(ptr addrspace(1) %log)")
        if block in self.traps:
            return [*lines, "unreachable"]
        if not targets:
            lines += [f"%r{index}# = load i32, ptr %v{index}" for index in range(VARIABLES)]
            return [*lines, "%s# = add i32 %r0#, %r1#\n%sum# = add i32 %s#, %r2#\nret i32 %sum#"]
        if len(targets) == 1:
            return [*lines, f"br {targets[0]}"]
        lines += [
            f"%draw# = lshr i32 %mixed#, 27\n%odds# = lshr i32 {self.odds(block)}, %draw#\n%bit# = and i32 %odds#, 1",
            f"%may# = icmp ne i32 %bit#, 0\n%fuel# = icmp ult i32 %turn#, {FUEL}\n%free# = and i1 %may#, %fuel#",
            f"%f# = urem i32 %draw#, {len(targets)}",
            f"%g# = select i1 %free#, i32 %f#, i32 {self.way_out.get(block, 0)}",
            f"%early# = icmp ult i32 %turn#, %start\n%way# = select i1 %early#, i32 {self.onward(block)}, i32 %g#",
        ]
        if len(targets) == 2:
            return [*lines, f"%first# = icmp eq i32 %way#, 0\nbr i1 %first#, {targets[0]}, {targets[1]}"]
        cases = " ".join(f"i32 {index}, {target}" for index, target in enumerate(targets) if index)
        return [*lines, f"switch i32 %way#, {targets[0]} [{cases}]"]


def random_graph(seed: int, most_blocks: int = 200, *, reducible: bool = False) -> Graph:
    """The seed also picks the kind: how far edges go, and how many lead back or end the function."""
    rng = random.Random(seed)
    size = rng.randint(2, rng.choice([8, 24, most_blocks]))
    span, backward, ends = rng.choice([2, 4, 10, size]), rng.choice([0, 0.1, 0.3]), rng.choice([0, 0.05, 0.2])
    successors: list[list[int]] = [[] for _ in range(size)]
    for block in range(size - 1):
        if not block or rng.random() >= ends:
            for _ in range(rng.choice([1, 2, 2, 2, 2, 2, 3, 6])):
                successors[block].append(min(size - 1, block + rng.randint(1, span)))
            if rng.random() < 0.6:
                rng.shuffle(successors[block])
                successors[block][rng.choice([0, -1])] = block + 1
    above = _dominating(successors) if reducible or rng.random() < 0.5 else None
    for block, targets in enumerate(successors):
        if targets and rng.random() < backward:
            earlier = above.get(block, [0]) if above else list(range(block + 1))
            place = rng.randrange(len(targets) + 1)
            targets[place : place + (rng.random() < 0.3)] = [rng.choice(earlier[-span:])]
    traps = frozenset(one for one in range(size - 1) if not successors[one] and rng.random() < 0.3)
    graph = Graph(successors, traps, stride=rng.randint(0, size > 24))
    return graph if 0 in graph.way_out else random_graph(seed + (1 << 32), most_blocks, reducible=reducible)


def _dominating(successors: list[list[int]]) -> dict[int, list[int]]:
    """The dominators of each reachable block, where all edges lead forward."""
    above = {0: [0]}
    for block, targets in enumerate(successors):
        for target in targets if block in above else ():
            above[target] = [*(one for one in above[block] if one in above.get(target, [one])), target]
    return above


def with_calls(graph: Graph, callees: Sequence[str], seed: int) -> Graph:
    """`graph` with calls in none, a few or many of its blocks."""
    rng = random.Random(seed)
    share = rng.choice([0, 0.05, 0.3])
    return replace(graph, calls={block: rng.choice(callees) for block in graph.blocks if rng.random() < share})
