"""`i1` as a number. SPIR-V's booleans have only logic, so anything else goes through logic or through an integer."""

from __future__ import annotations

from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.constants import constant, float_constant
from spirvgen.ir.types import I32, FloatType
from spirvgen.ir.values import Instruction, Value

_AS_LOGIC: Final = {"add": "xor", "sub": "xor", "mul": "and"}


def boolean_arithmetic(x: Expander, instruction: Instruction) -> Value | None:
    if instruction.type.bits != 1:
        return None
    left, right = instruction.operands
    if instruction.op in _AS_LOGIC:
        return x.binary(_AS_LOGIC[instruction.op], left, right)
    # The only defined divisor is 1, and the only defined shift is by 0.
    return constant(left.type, 0) if instruction.op in ("urem", "srem") else left


def from_boolean(x: Expander, cast: Instruction) -> Value | None:
    (value,), type = cast.operands, cast.type
    if value.type.bits != 1 or not x.is_legal(type):
        return None
    if cast.op == "inttoptr":
        return x.cast("inttoptr", x.resize(value, I32), type)
    true = -1 if cast.op[0] == "s" else 1
    make = float_constant if isinstance(type.scalar, FloatType) else constant
    return x.select(value, make(type, true), 0)


def to_boolean(x: Expander, cast: Instruction) -> Value | None:
    (value,) = cast.operands
    if cast.type.bits != 1 or not x.is_legal(value.type):
        return None
    if cast.op != "trunc":
        value = x.cast(cast.op, value, cast.type.with_scalar(I32))
    return x.icmp("ne", x.and_(value, 1), 0)


def compare_booleans(x: Expander, compare: Instruction) -> Value:
    (left, right), predicate = compare.operands, compare.predicate
    if predicate in ("eq", "ne"):
        return x.xor(x.xor(left, right), predicate == "eq")
    if (predicate[0] == "s") != (predicate[1] == "g"):  # true is 1 if unsigned, and -1 if signed
        left, right = right, left
    return x.binary("and" if predicate[2] == "t" else "or", x.not_(left), right)


RULES: Final[dict[str, Rule]] = {
    **dict.fromkeys([*_AS_LOGIC, "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"], boolean_arithmetic),
    **dict.fromkeys(["zext", "sext", "uitofp", "sitofp", "inttoptr"], from_boolean),
    **dict.fromkeys(["trunc", "fptoui", "fptosi", "ptrtoint"], to_boolean),
}
