"""`--remarks=matrix`: each expression as a tree, with what it was lowered to."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Final

from spirvgen.diagnostics import Diagnostic
from spirvgen.ir.cfg import postorder
from spirvgen.ir.metadata import Location, MetadataTable
from spirvgen.ir.ops import OPS
from spirvgen.ir.values import Constant, Function, Instruction, Value
from spirvgen.matrix.plan import Plan, splat_scalar
from spirvgen.matrix.shapes import LOAD, MULTIPLY, STORE, Shape, operand_shapes

Costs = Mapping[Instruction | None, Counter[str]]

_KINDS: Final = ("stores", "loads", "compute ops")
_POINTER_PLACES: Final = {LOAD: 0, "load": 0, STORE: 1, "store": 1}
_DEEPEST_INDENT: Final = 40


def describe_expressions(function: Function, plan: Plan, costs: Costs, metadata: MetadataTable) -> list[Diagnostic]:
    forest = _Forest(plan, costs, metadata)
    return [forest.remark(root).at(function=function.name) for root in forest.members]


class _Forest:
    """An expression ends in a store, or in a value that no matrix operation uses."""

    def __init__(self, plan: Plan, costs: Costs, metadata: MetadataTable) -> None:
        self.plan, self.costs, self.metadata = plan, costs, metadata
        self.members: dict[Instruction, list[Instruction]] = {}  # by root
        self.owners: defaultdict[Instruction, list[int]] = defaultdict(list)  # the expressions that each is part of
        shaped = [one for one in plan.instructions if one in plan.shapes]
        for root in shaped:
            if not any(user in plan.shapes for user in plan.users[root]):
                self._add(root)
        for root in reversed(shaped):  # what only goes round a loop, as far as matrix operations go
            if not self.owners[root]:
                self._add(root)
        self.numbers = {root: number for number, root in enumerate(self.members, 1)}

    def _add(self, root: Instruction) -> None:
        self.members[root] = postorder([root], self._shaped_operands)
        for member in self.members[root]:
            self.owners[member].append(len(self.members))

    def _shaped_operands(self, instruction: Instruction) -> list[Instruction]:
        return [one for one in instruction.operands if isinstance(one, Instruction) and one in self.plan.shapes]

    def remark(self, root: Instruction) -> Diagnostic:
        own = [one for one in self.members[root] if len(self.owners[one]) == 1]
        shared = [one for one in self.members[root] if len(self.owners[one]) > 1]
        census = f"expression {self.numbers[root]} is lowered with {self._total(own)}"
        if shared:
            census += f"; it shares {self._total(shared)} with other expressions"
        tree = "\n    ".join(self._tree(root))
        remark = Diagnostic("matrix", f"{census}\n    {tree}", severity="remark")
        outermost = _calls(self.metadata.place(root.location))[-1:]
        return remark.at(file=outermost[0].file or None, line=outermost[0].line or None) if outermost else remark

    def _total(self, instructions: list[Instruction]) -> str:
        costs = [self.costs.get(one, Counter()) for one in instructions]
        return ", ".join(f"{sum(cost[kind] for cost in costs)} {kind}" for kind in _KINDS)

    def _tree(self, root: Instruction) -> Iterator[str]:
        seen: set[Value] = set()
        pending: list[tuple[Value, Shape, int, int]] = [(root, self.plan.shapes[root], 0, 1)]
        while pending:
            value, needed, depth, owners_above = pending.pop()
            indent = "  " * min(depth, _DEEPEST_INDENT)
            if not (isinstance(value, Instruction) and value in self.plan.shapes):
                yield f"{indent}{_leaf(value)} {needed} {value.type.scalar}"
                continue
            shape, owners = self.plan.shapes[value], self.owners[value]
            marks = [f"re-split as {needed}"] * (shape != needed) + ["reused"] * (value in seen)
            if len(owners) > owners_above:
                others = [str(number) for number in owners if number != self.numbers[root]]
                marks.append(f"shared with expression{'s' * (len(others) > 1)} {', '.join(others)}")
            yield indent + self._node(value, marks)
            if value not in seen:
                seen.add(value)
                pending += [(*operand, depth + 1, len(owners)) for operand in reversed(operand_shapes(value, shape))]

    def _node(self, instruction: Instruction, marks: list[str]) -> str:
        op, shape = instruction.op, self.plan.shapes[instruction]
        shapes = [one for _, one in operand_shapes(instruction, shape)] if op == MULTIPLY else [shape]
        element = (instruction.operands[0] if op in (STORE, "store") else instruction).type.scalar
        words = [OPS[op].name.removeprefix("matrix."), " * ".join(map(str, shapes)), str(element)]
        if op in _POINTER_PLACES and (name := instruction.operands[_POINTER_PLACES[op]].name):
            words.append(f"%{name}")
        words += [f"({mark})" for mark in marks]
        places = [f"{one.file}:{one.line}:{one.column}" for one in _calls(self.metadata.place(instruction.location))]
        return " ".join(words) + (f" at {', inlined at '.join(places)}" if places else "")


def _leaf(value: Value) -> str:
    if isinstance(value, Constant):
        return "constant"
    return "splat" if splat_scalar(value) else f"vector %{value.name}" if value.name else "vector"


def _calls(location: Location | None) -> list[Location]:
    """The place itself, then each call that it was inlined through."""
    places = []
    while location:
        places.append(location)
        location = location.inlined_at
    return places
