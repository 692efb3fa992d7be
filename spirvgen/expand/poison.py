"""`freeze`. SPIR-V has none, and drivers turn our instructions back into LLVM's, which can make poison again.

So everything that a frozen value is computed from, in whatever function, is made unable to give poison.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from spirvgen.context import Context
from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import constant, i32, known_bits, substitute, zero
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.transfers import transfer_bytes
from spirvgen.ir.types import I8
from spirvgen.ir.values import INBOUNDS, NINF, NNAN, NSW, NUW, Function, Instruction, Scalar, Undef, Value

_POISONING_FLAGS: Final = NSW | NUW | INBOUNDS | NNAN | NINF
_SATURATING: Final = {"fptosi": "llvm.fptosi.sat", "fptoui": "llvm.fptoui.sat"}


def defuse_poison(context: Context) -> None:
    functions = context.module.definitions()
    freezes: list[Value] = [one for function in functions for one in function.instructions() if one.op == "freeze"]
    flow = _DataFlow(functions)
    feeding = set(postorder(freezes, flow.sources))

    def defuse(b: Builder, instruction: Instruction) -> Value | None:
        return _defuse(context, b, instruction) if instruction in feeding else None

    context.for_each_function(lambda one: None if feeding.isdisjoint(one.instructions()) else rewrite(one, defuse))


class _DataFlow:
    """What each value is computed from, through calls and through the allocas that a driver will promote."""

    def __init__(self, functions: list[Function]) -> None:
        self.inflows: dict[Value, list[Value]] = {}
        self.allocas: dict[Value, Value] = {}
        for function in functions:
            for instruction in function.instructions():
                self._note(function, instruction)

    def _note(self, function: Function, instruction: Instruction) -> None:
        op, operands = instruction.op, instruction.operands
        if op == "alloca":
            self.allocas[instruction] = instruction
        elif op in ("getelementptr", "addrspacecast") and operands[0] in self.allocas:
            self.allocas[instruction] = self.allocas[operands[0]]
        elif op == "ret" or (op == "store" and operands[1] in self.allocas):
            self.inflows.setdefault(function if op == "ret" else self.allocas[operands[1]], []).append(instruction)
        elif op == "call" and isinstance(operands[0], Function):
            for parameter in operands[0].arguments:
                self.inflows.setdefault(parameter, []).append(instruction)

    def sources(self, value: Value) -> Iterable[Value]:
        operands = value.operands if isinstance(value, Instruction) else []
        return [*operands, *self.inflows.get(value, ())]


def _defuse(context: Context, b: Builder, instruction: Instruction) -> Value | None:
    op = instruction.op
    instruction.flags &= ~_POISONING_FLAGS
    operands = instruction.operands = [
        substitute(operand, lambda leaf: zero(leaf.type) if isinstance(leaf, Undef) else leaf)
        for operand in instruction.operands
    ]
    if op in ("shl", "lshr", "ashr", "llvm.ushl.sat", "llvm.sshl.sat"):
        operands[1] = _below(b, operands[1], instruction.type.bits)
    elif op in ("extractelement", "insertelement"):
        operands[-1] = _below(b, operands[-1], operands[0].type.lanes)
    elif op == "shufflevector":
        instruction.detail = tuple(max(lane, 0) for lane in instruction.detail)
    elif op in _SATURATING and not instruction.decorations:
        instruction.op = _SATURATING[op]
    elif op == "alloca" and all(isinstance(count, Scalar) for count in operands):
        size = context.module.layout.size(instruction.detail) * (known_bits(operands[0]) or 0 if operands else 1)
        transfer_bytes(b, "llvm.memset", b.emit(instruction), constant(I8, 0), i32(size), (instruction.align, 1))
        return instruction
    return None


def _below(b: Builder, number: Value, limit: int) -> Value:
    """`number` if it is less than `limit`, else some number that is."""
    known = known_bits(number)
    if limit >> number.type.bits or (known is not None and known < limit):
        return number
    return b.select(b.icmp("ult", number, limit), number, 0) if limit & (limit - 1) else b.and_(number, limit - 1)
