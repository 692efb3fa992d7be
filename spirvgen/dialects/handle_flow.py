"""Giving a handle's type to every value that the handle flows through: phis, selects, local variables and calls.

Values that flow into each other make one class, and the best claim on any of them types it. Where a handle meets
anything else, such as a comparison or a member of a struct, it is converted.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from spirvgen.diagnostics import unsupported
from spirvgen.dialects.opencl.images import sampler_of
from spirvgen.driver.job import Job
from spirvgen.ir.builder import Builder
from spirvgen.ir.ops import DERIVES_POINTER, PASSES_POINTER
from spirvgen.ir.types import I32, ArrayType, PointerType, TargetType, Type, array_type
from spirvgen.ir.values import Argument, Block, Constant, Function, Instruction, Null, Undef, Value, phis_in

# How far to trust a claim: some names leave out the access qualifier.
DECLARED, NAMED, GUESSED = range(3)


class Claim(NamedTuple):
    position: int  # 0 is the result, 1 the first argument
    type: Type
    rank: int


def retype_handles(job: Job, claims: Mapping[Function, list[Claim]], builtins: set[Function]) -> None:
    flow = _Flow(job, claims, builtins)
    job.for_each_function(flow.connect)
    flow.assign()
    job.for_each_function(flow.convert)


def _element(type: Type) -> Type:
    while isinstance(type, ArrayType):
        type = type.element
    return type


def _holding(type: Type, handle: Type) -> Type:
    return array_type(_holding(type.element, handle), type.count) if isinstance(type, ArrayType) else handle


def _may_be_handle(type: Type) -> bool:
    return isinstance(type, PointerType) or type is I32


class _Flow:
    """A class holds values, functions (for their results), and `("in", alloca)` for what a variable holds."""

    def __init__(self, job: Job, claims: Mapping[Function, list[Claim]], builtins: set[Function]) -> None:
        self.job, self.claims, self.builtins = job, claims, builtins
        self.parents: dict[Hashable, Hashable] = {}
        self.variables: dict[Value, Instruction] = {}  # the alloca that each pointer is into
        self.links: dict[Instruction, dict[int, Hashable]] = {}  # where each operand flows to
        self.seeds: list[tuple[Hashable, Claim]] = []
        self.types: dict[Hashable, Type] = {}
        self.old_types: dict[Value, Type] = {}

    def root(self, node: Hashable) -> Hashable:
        while (parent := self.parents.setdefault(node, node)) != node:
            self.parents[node] = self.parents[parent]
            node = self.parents[node]
        return node

    def join(self, one: Hashable, other: Hashable) -> None:
        self.parents[self.root(one)] = self.root(other)

    def handle(self, node: Hashable) -> Type | None:
        return self.types.get(self.root(node))

    def content(self, pointer: Value, type: Type) -> Hashable | None:
        variable = self.variables.get(pointer)
        return ("in", variable) if variable and _element(variable.value_type) is type else None

    def is_free(self, value: Value) -> bool:
        """Whether it can just be given another type. In memory, a handle takes the room of a pointer."""
        if not isinstance(value, Instruction):
            return isinstance(value, Argument)
        if value.op == "load":
            return value.type is not I32 or self.content(value.operands[0], I32) is not None
        if value.op == "call":
            return value.type is not I32 and not value.operands[0].name.startswith("llvm.")
        return value.op in PASSES_POINTER and value.op != "getelementptr"

    def connect(self, function: Function) -> None:
        instructions = function.instructions()
        for one in instructions:
            if one.op == "alloca":
                self.variables[one] = one
            elif one.op in DERIVES_POINTER and one.operands[0] in self.variables:
                self.variables[one] = self.variables[one.operands[0]]
        for one in instructions:
            links = self.links[one] = dict(self._destinations(function, one))
            for index, destination in links.items():
                if _may_be_handle(one.operands[index].type) and self.is_free(one.operands[index]):
                    self.join(one.operands[index], destination)
            if one.op == "load" and (content := self.content(one.operands[0], one.type)):
                self.join(one, content)

    def _destinations(self, function: Function, one: Instruction) -> Iterator[tuple[int, Hashable]]:
        operands = one.operands
        if one.op in PASSES_POINTER and one.op != "getelementptr":
            yield from ((index, one) for index in range(one.op == "select", len(operands)))
        elif one.op == "ret" and operands:
            yield 0, function
        elif one.op == "store" and (content := self.content(operands[1], operands[0].type)):
            yield 0, content
        elif one.op == "call" and isinstance(callee := operands[0], Function) and callee in self.builtins:
            # One builtin may serve images of several kinds, so each call stands alone.
            for claim in (claim for claim in self.claims.get(callee, ()) if claim.position < len(operands)):
                self.seeds.append(((one, claim.position) if claim.position else one, claim))
                yield from [(claim.position, (one, claim.position))] if claim.position else ()
        elif one.op == "call" and isinstance(callee := operands[0], Function) and not callee.name.startswith("llvm."):
            self.join(one, callee)
            yield from enumerate(callee.arguments[: len(operands) - 1], 1)

    def assign(self) -> None:
        functions = [function for function in self.job.module.functions if function not in self.builtins]
        claims = [(function, claim) for function in functions for claim in self.claims.get(function, ())]
        stated = [((function, *function.arguments)[claim.position], claim) for function, claim in claims]
        for node, claim in sorted([*stated, *self.seeds], key=lambda seed: seed[1].rank):
            self.types.setdefault(self.root(node), claim.type)
        for node in list(self.parents):
            handle = self.handle(node)
            if handle and isinstance(node, Function):
                node.result, node.result_attributes = handle, {}
            elif handle and isinstance(node, Value):
                self.old_types[node] = node.type
                node.type = node.annotation = handle
                if isinstance(node, Argument):
                    node.attributes = {}

    def convert(self, function: Function) -> None:
        b = Builder(function)
        for block in function.blocks:
            instructions, block.instructions, b.block = block.instructions, [], block
            for one in instructions:
                b.model = one
                if one.op != "phi":
                    one.operands = [self._operand(b, one, index) for index in range(len(one.operands))]
                self._retype_memory(one)
                if one.op == "addrspacecast" and isinstance(one.type, TargetType):
                    one.op = "freeze"  # which passes its operand on
                b.emit(one)
        for phi in phis_in(function.blocks):
            phi.operands = [self._incoming(b, phi, index, parent) for index, parent in enumerate(phi.blocks)]

    def _retype_memory(self, one: Instruction) -> None:
        if one.op in ("alloca", "getelementptr") and one in self.variables:
            handle = self.handle(("in", self.variables[one]))
            if handle and _may_be_handle(_element(one.value_type)):
                one.payload = _holding(one.value_type, handle)
                one.align = max(one.align, self.job.module.size_type.bits // 8) if one.op == "alloca" else 0

    def _incoming(self, b: Builder, phi: Instruction, index: int, parent: Block) -> Value:
        terminator, b.block = parent.instructions.pop(), parent
        value = self._operand(b, phi, index)
        parent.instructions.append(terminator)
        return value

    def _operand(self, b: Builder, user: Instruction, index: int) -> Value:
        value, destination = user.operands[index], self.links[user].get(index)
        old = self.old_types.get(value, value.type)
        wanted = (self.handle(destination) if destination else None) or old
        is_stored = user.op == "store" and index == 0 and old is not I32
        is_passed = user.op == "call" and user.operands[0] in self.builtins
        if wanted is value.type or (destination is None and (is_stored or is_passed)):
            return value
        if wanted is I32:
            raise unsupported("using a sampler as a number")
        if value.type is I32:
            return sampler_of(b, value)
        if isinstance(value, Constant):  # CLK_NULL_EVENT and CLK_NULL_RESERVE_ID are not zero in IR, but are null
            return Undef(wanted) if isinstance(value, Undef) else Null(wanted)
        align = self.job.module.size_type.bits // 8
        place = b.alloca(value.type, align)
        b.store(value, place, align)
        return b.load(wanted, place, align)
