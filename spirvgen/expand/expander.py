"""The sweep that applies the rules, and the values that it keeps in parts."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.expand.legality import LEGAL, STORED, VECTOR, Legality
from spirvgen.expand.phis import split_aggregate_phis
from spirvgen.ir import constants
from spirvgen.ir.rewrite import Rewriter
from spirvgen.ir.types import Type, VectorType
from spirvgen.ir.values import NSW, NUW, Block, Function, Instruction, Null, Scalar, Undef, Value

# A rule returns what stands for the instruction, or None if it leaves the instruction to others.
Rule = Callable[["Expander", Instruction], Value | None]


class Rules(NamedTuple):
    by_operation: dict[str, list[Rule]]  # tried first and in order, whatever the types
    by_kind: Mapping[int, Mapping[str, Rule]]  # for an instruction with an illegal type; "*" is for any operation
    lanewise: frozenset[str]  # operations that treat each lane alone


class Parts(Value):
    """A value of an illegal type, as values of simpler types, which may be `Parts` again."""

    __slots__ = ("parts",)

    def __init__(self, type: Type, parts: Sequence[Value]) -> None:
        super().__init__(type)
        self.parts = parts


class Expander(Rewriter):
    def __init__(
        self, job: Job, legality: Legality, rules: Rules, function: Function, ops: Collection[str] | None = None
    ) -> None:
        super().__init__(function, ops)
        self.job = job
        self.legality = legality
        self.layout = legality.layout
        self.limb = legality.limb
        self.rules = rules
        self.result_type = function.result  # as it was, since the signature changes first
        self.has_dead_blocks = False
        self.known_spaces: dict[Value, set[int]] = {}  # that the generic pointers of atomics may be into
        self._blank_parts: dict[tuple[object, Type], Sequence[Value]] = {}
        self._split_phis: dict[Instruction, Value] = {}

    def run(self) -> None:
        split_aggregate_phis(self.legality, self.function)
        super().run()

    def emit(self, instruction: Instruction) -> Value:
        legality, op, legal = self.legality, instruction.op, self.legality.known_legal
        kind = LEGAL if instruction.type in legal else legality.kind(instruction.type)
        for operand in instruction.operands:
            if operand.type not in legal:
                kind = max(kind, legality.kind(operand.type))
        rules = self._rules_for_kind(op, kind) if kind else self.rules.by_operation.get(op)
        if rules:
            for rule in rules:
                result = rule(self, instruction)
                if result is not None:
                    self.job.expansions[rule] += 1
                    return result
        if kind > STORED:
            illegal = [one.type for one in (instruction, *instruction.operands) if legality.kind(one.type) == kind]
            raise unsupported(f"`{op}` on the type {illegal[0]}")
        self.block.instructions.append(instruction)
        return instruction

    def _rules_for_kind(self, op: str, kind: int) -> list[Rule]:
        is_lanewise, for_kind = kind == VECTOR and op in self.rules.lanewise, self.rules.by_kind[kind]
        rules = [] if is_lanewise else self.rules.by_operation.get(op, [])
        last_resort = for_kind.get("lanewise" if is_lanewise else op) or for_kind.get("*")
        return [*rules, last_resort] if last_resort else rules

    def keep(self, instruction: Instruction) -> Value:
        """Emit an instruction that is known to be legal, past all rules."""
        self.block.instructions.append(instruction.standing_for(self.model))
        return instruction

    def is_legal(self, type: Type) -> bool:
        return self.legality.is_legal(type)

    def redo(self, instruction: Instruction, type: Type, *operands: Value) -> Value:
        """The same operation on other operands, without the promise not to wrap, which held only for the old ones."""
        twin = instruction.copy(type, list(operands))
        twin.flags &= ~(NSW | NUW)
        return self.emit(twin)

    # Parts

    def parts(self, value: Value) -> Sequence[Value]:
        if isinstance(value, Parts):
            return value.parts
        types = self.legality.part_types(value.type)
        if isinstance(value, Scalar):
            return [Scalar(type, value.bits >> type.bits * index) for index, type in enumerate(types)]
        if isinstance(value, (Null, Undef)):  # a number is zero even so, as the spare bits of an odd integer must be
            key = (value.__class__, value.type)
            if key not in self._blank_parts:
                self._blank_parts[key] = [constants.zero(type) if type.bits else key[0](type) for type in types]
            return self._blank_parts[key]
        members = constants.members(value)
        return self.pieces(value.type, members) if isinstance(value.type, VectorType) else members

    def pieces(self, type: Type, lanes: Sequence[Value]) -> list[Value]:
        """The parts of the illegal vector that has these lanes."""
        pieces, start = [], 0
        for piece in self.legality.part_types(type):
            is_vector = isinstance(piece, VectorType)
            pieces.append(self.compose(piece, lanes[start : start + piece.lanes]) if is_vector else lanes[start])
            start += piece.lanes
        return pieces

    def lanes(self, value: Value) -> list[Value]:
        if self.legality.kind(value.type) != VECTOR:
            return super().lanes(value)
        return [lane for piece in self.parts(value) for lane in Rewriter.lanes(self, piece)]

    def leaves(self, value: Value) -> list[Value]:
        if not isinstance(value, Parts) and self.is_legal(value.type):
            return [value]
        return [leaf for part in self.parts(value) for leaf in self.leaves(part)]

    def from_leaves(self, type: Type, leaves: Iterator[Value]) -> Value:
        if self.is_legal(type):
            return next(leaves)
        return Parts(type, [self.from_leaves(part, leaves) for part in self.legality.part_types(type)])

    # Phis: one for each leaf

    def phi(self, type: Type) -> Value:
        return self.from_leaves(type, iter([Rewriter.phi(self, leaf) for leaf in self.legality.leaf_types(type)]))

    def add_incoming(self, phi: Value, value: Value, parent: Block) -> None:
        for leaf_phi, leaf in zip(self.leaves(phi), self.leaves(value), strict=True):
            super().add_incoming(leaf_phi, leaf, parent)

    def split_phi(self, phi: Instruction) -> Value:
        return self._split_phis.setdefault(phi, self.phi(phi.type))

    def finish_phi(self, phi: Instruction) -> None:
        super().finish_phi(phi)
        if phi in self._split_phis:
            for value, parent in zip(phi.operands, phi.blocks, strict=True):
                self.add_incoming(self._split_phis[phi], value, parent)
