"""What a driver may do to a chain of float operations, where `FPFastMathDefault` can't tell it.

`NoContraction` forbids both fusing and reassociating, and the IR often allows only the first. So such products are
fused here. WebGPU drops the decoration, so there each result that a driver could rearrange is hidden from it.
"""

from __future__ import annotations

from typing import Final

from spirvgen.expand.library.strictness import strict_fma
from spirvgen.ir.builder import Builder
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.ops import FLOAT_BINARY, NUMERIC_CASTS
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.terms import Term
from spirvgen.ir.types import FLOAT
from spirvgen.ir.values import CONTRACT, REASSOC, Constant, Function, Instruction, Value

FREE: Final = CONTRACT | REASSOC
_CONVERSIONS: Final = frozenset(NUMERIC_CASTS) - {"trunc", "zext", "sext"}
# What a driver may fuse, reassociate, or skip because another undoes it.
ARITHMETIC: Final = frozenset({*FLOAT_BINARY, *_CONVERSIONS, "glsl.Fma"})
_SUMS: Final = ("fadd", "fsub", "glsl.Fma")


def fuse_products(function: Function) -> None:
    if any(map(_fusable_side, function.instructions())):
        rewrite(function, _fused, ("fadd", "fsub"))
        remove_dead_code(function)


def _fusable_side(total: Instruction) -> tuple[int, Instruction] | None:
    """Where reassociating is allowed too, the driver is free already."""
    if total.flags & FREE != CONTRACT or total.op not in ("fadd", "fsub") or total.decorations:
        return None
    for side, one in enumerate(total.operands):
        if isinstance(one, Instruction) and one.op == "fmul" and one.flags & CONTRACT and not one.decorations:
            return side, one
    return None


def _fused(b: Builder, total: Instruction) -> Value | None:
    if not (found := _fusable_side(total)):
        return None
    side, product = found
    operands = [*product.operands, total.operands[1 - side]]
    if total.op == "fsub":
        negated = 0 if side else 2
        operands[negated] = b.apply("fneg", operands[negated])
    return b.emit(strict_fma(operands).standing_for(total))


def hide_results(function: Function) -> None:
    exposed = {
        operand
        for user in function.instructions()
        for place, operand in enumerate(user.operands)
        if isinstance(operand, Instruction) and _is_strict(operand) and _could_rearrange(operand, user, place)
    }
    if exposed:
        rewrite(function, lambda b, one: _hidden(Term(b, b.emit(one))) if one in exposed else None, ARITHMETIC)


def _is_strict(instruction: Instruction) -> bool:
    return instruction.op in ARITHMETIC and instruction.type.scalar is FLOAT and not instruction.flags & REASSOC


def _could_rearrange(result: Instruction, user: Instruction, place: int) -> bool:
    """Nobody multiplies out a sum but by a constant. An Fma that is carried round a loop has no one right result."""
    if result.op in _CONVERSIONS:
        return user.op in _CONVERSIONS
    if user.op in ("fmul", "glsl.Fma") and place < 2 and result.op in _SUMS:
        return isinstance(user.operands[1 - place], Constant)
    return user.op not in ("store", "bitcast") and (result.op, user.op) != ("glsl.Fma", "phi")


def _hidden(a: Term) -> Value:
    """This changes only one NaN into another, but a compiler has to keep it."""
    return a.bits.apply("glsl.UMin", -2).as_float(a).value
