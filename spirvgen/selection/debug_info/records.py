"""DebugDeclare and DebugValue, from the records that the front end left. A value may be lost, never wrong."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Final

from spirvgen.ir.addresses import traced_back
from spirvgen.ir.cfg import Dominators
from spirvgen.ir.constants import leaves
from spirvgen.ir.metadata import Node
from spirvgen.ir.ops import DebugRecord
from spirvgen.ir.types import I32, IntType, PointerType, TargetType, Type
from spirvgen.ir.values import Argument, Block, Function, Instruction, Null, Scalar, Undef, Value
from spirvgen.selection.debug_info.graph import Graph
from spirvgen.selection.debug_info.writer import Writer
from spirvgen.spirv import grammar

_OPERATIONS: Final = {
    **{f"DW_OP_{name.lower()}": name for name in ("Deref", "Plus", "Minus", "Swap", "Xderef", "Constu")},
    "DW_OP_plus_uconst": "PlusUconst",
    "DW_OP_stack_value": "StackValue",
    "DW_OP_LLVM_fragment": "Fragment",
}


class Records:
    """The records of one function."""

    def __init__(self, graph: Graph, function: Function) -> None:
        self.graph = graph
        self.writer = graph.writer
        self.observed = function.observed
        self.dominators = Dominators(function)
        self.homes: dict[Value, tuple[Block, int]] = dict.fromkeys(function.arguments, (function.blocks[0], -1))
        for block in function.blocks:
            self.homes.update((instruction, (block, at)) for at, instruction in enumerate(block.instructions))

    def read(self, record: Instruction) -> tuple[Node, list[str], Node] | None:
        """The variable, the words of the expression and the location."""
        stated, metadata = record.payload, self.graph.metadata
        if not isinstance(stated, DebugRecord):
            return None
        return metadata.resolve(stated.variable), stated.expression, metadata.resolve(stated.location)

    def write(self, words: array[int], record: Instruction, variable: Node, expression: list[str]) -> None:
        assert isinstance(record.payload, DebugRecord)
        op, type = record.op, record.payload.type
        described, value = self.graph.id_of(variable), self.observed.get(record)
        is_declaration = op == "dbg.declare"
        if is_declaration and value:
            value = traced_back(value, "addrspacecast", "bitcast")
            if not (isinstance(value, Argument) or (isinstance(value, Instruction) and value.op == "alloca")):
                is_declaration, expression = False, _dereferenced(expression)  # only a variable can be declared
        id = self._id_at(record, value) if value and _stands_for(value.type, type) else 0
        operations = _operations(self.writer, expression) if id else None
        if operations is None and op != "dbg.declare":  # the earlier value is over, which a debugger must be told
            id = self.writer.job.emission.registry.constant(Undef(I32))
            operations = _operations(self.writer, _split_fragment(expression)[1])
        if described and operations is not None:
            operands = (described, id, self.writer.shared("DebugExpression", *operations))
            self.writer.instruction(words, "DebugDeclare" if is_declaration else "DebugValue", operands)

    def _id_at(self, record: Instruction, value: Value) -> int:
        """0 unless the record can use the value at no cost: a new type might need a capability."""
        if value in self.homes:
            (home, defined_at), (block, used_at) = self.homes[value], self.homes[record]
            is_available = defined_at < used_at if home is block else self.dominators.dominates(home, block)
            is_restricted = isinstance(value.type, TargetType) and not isinstance(value, Argument)  # a sampled image is
            return value.id if is_available and not is_restricted else 0
        registry = self.writer.job.emission.registry
        is_plain = value.type.bits and all(isinstance(leaf, (Scalar, Null)) for leaf in leaves([value]))
        return registry.constant(value) if is_plain and (value.type in registry.type_ids or value.type is I32) else 0


def _stands_for(now: Type, then: Type | None) -> bool:
    """Whether a value still has the bits that the record meant, now that passes have changed its type."""
    if isinstance(now, IntType) and isinstance(then, IntType):
        return now.bits >= then.bits
    return now is then or (isinstance(now, PointerType) and isinstance(then, PointerType))


def _split_fragment(expression: list[str]) -> tuple[list[str], list[str]]:
    """What computes the value, and what says which part of the variable it is."""
    at = -3 if expression[-3:-2] == ["DW_OP_LLVM_fragment"] else len(expression)
    return expression[:at], expression[at:]


def _dereferenced(expression: list[str]) -> list[str]:
    address, fragment = _split_fragment(expression)
    return [*address, *["DW_OP_deref"] * (address[-1:] != ["DW_OP_xderef"]), *fragment]


def _operations(writer: Writer, expression: Sequence[str]) -> list[int] | None:
    """None if the instruction set lacks one of them."""
    steps: list[list[int]] = []
    for word in expression:
        if word in _OPERATIONS:
            steps.append([grammar.get("DebugOperation", _OPERATIONS[word]).number])
        elif steps and word.isdigit() and int(word) < 1 << 32:
            steps[-1].append(int(word))
        else:
            return None
    return [writer.shared("DebugOperation", *map(writer.number, step)) for step in steps]
