"""Integer arithmetic. Widths that OpenCL has use its builtins; the general forms work on any width."""

from __future__ import annotations

from functools import partial
from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.legality import container, is_standard
from spirvgen.ir.constants import constant, known_bits
from spirvgen.ir.types import Type, int_type
from spirvgen.ir.values import Instruction, Value


def bounds(bits: int, sign: str) -> tuple[int, int]:
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if sign == "s" else (0, (1 << bits) - 1)


def _doubled(type: Type) -> Type:
    return container(type.with_scalar(int_type(2 * type.bits)))


def _limit(x: Expander, model: Value, sign: str) -> Value:
    """The bound on the side of zero where `model` lies."""
    lowest, highest = bounds(model.type.bits, sign)
    if sign == "u":
        return constant(model.type, highest)
    return x.select(x.icmp("slt", model, 0), constant(model.type, lowest), highest)


def absolute(x: Expander, instruction: Instruction) -> Value:
    """Not OpenCL's `abs`: drivers make poison of the most negative number."""
    value = instruction.operands[0]
    return x.select(x.icmp("slt", value, 0), x.negate(value), value)


def extremum(x: Expander, instruction: Instruction) -> Value:
    (sign, name), (left, right) = _SIGNS_AND_NAMES[instruction.op], instruction.operands
    if is_standard(instruction.type):
        return x.apply(f"ocl.{sign}_{name}", left, right)
    return x.select(x.icmp(sign + ("lt" if name == "min" else "gt"), left, right), left, right)


def three_way_compare(x: Expander, instruction: Instruction) -> Value:
    sign, _ = _SIGNS_AND_NAMES[instruction.op]
    above, below = (x.resize(x.icmp(sign + order, *instruction.operands), instruction.type) for order in ("gt", "lt"))
    return x.sub(above, below)


def overflowing(x: Expander, sign: str, op: str, left: Value, right: Value) -> tuple[Value, Value]:
    """The wrapped result of "add", "sub" or "mul", and whether it did wrap."""
    type = left.type
    if op == "mul" and not (is_standard(type) and x.is_legal(type)):
        product = x.mul(*(x.resize(one, _doubled(type), sign == "s") for one in (left, right)))
        result = x.resize(product, type)
        return result, x.icmp("ne", x.resize(result, product.type, sign == "s"), product)
    result = x.binary(op, left, right)
    if op == "mul":
        high = x.apply(f"ocl.{sign}_mul_hi", left, right)
        return result, x.icmp("ne", high, x.ashr(result, type.bits - 1) if sign == "s" else 0)
    if sign == "u":
        return result, x.icmp("ult", result, left) if op == "add" else x.icmp("ult", left, right)
    return result, x.xor(x.icmp("slt" if op == "add" else "sgt", result, left), x.icmp("slt", right, 0))


def with_overflow(x: Expander, instruction: Instruction) -> Value:
    return x.compose(instruction.type, overflowing(x, *_SIGNS_AND_NAMES[instruction.op], *instruction.operands))


def saturating(x: Expander, instruction: Instruction) -> Value:
    (sign, op), (left, right) = _SIGNS_AND_NAMES[instruction.op], instruction.operands
    if is_standard(instruction.type):
        return x.apply(f"ocl.{sign}_{op}_sat", left, right)
    result, overflows = overflowing(x, sign, op, left, right)
    return x.select(overflows, constant(left.type, 0) if (sign, op) == ("u", "sub") else _limit(x, left, sign), result)


def saturating_shift(x: Expander, instruction: Instruction) -> Value:
    (sign, _), (value, amount) = _SIGNS_AND_NAMES[instruction.op], instruction.operands
    shifted = x.shl(value, amount)
    restored = x.binary("ashr" if sign == "s" else "lshr", shifted, amount)
    return x.select(x.icmp("eq", restored, value), shifted, _limit(x, value, sign))


def fixed_point(saturates: bool, x: Expander, instruction: Instruction) -> Value:
    """In twice the width, rounding down."""
    sign, op = _SIGNS_AND_NAMES[instruction.op]
    type, scale = instruction.type, known_bits(instruction.operands[2]) or 0
    left, right = (x.resize(one, _doubled(type), sign == "s") for one in instruction.operands[:2])
    if op == "mul":
        exact = x.binary("ashr" if sign == "s" else "lshr", x.mul(left, right), scale)
    else:
        left = x.shl(left, scale)
        exact = x.binary(f"{sign}div", left, right)
        if sign == "s":
            is_rounded_up = x.and_(x.icmp("ne", x.mul(exact, right), left), x.icmp("slt", x.xor(left, right), 0))
            exact = x.sub(exact, x.resize(is_rounded_up, exact.type))
    if saturates:
        lowest, highest = bounds(type.bits, sign)
        exact = x.apply(f"llvm.{sign}max", x.apply(f"llvm.{sign}min", exact, highest), lowest)
    return x.resize(exact, type)


def _both_signs(*names: str) -> list[str]:
    return [sign + name for name in names for sign in "su"]


RULES: Final[dict[str, Rule]] = {
    "abs": absolute,
    **dict.fromkeys(_both_signs("min", "max"), extremum),
    **dict.fromkeys(_both_signs("cmp"), three_way_compare),
    **dict.fromkeys(_both_signs("add.with.overflow", "sub.with.overflow", "mul.with.overflow"), with_overflow),
    **dict.fromkeys(_both_signs("add.sat", "sub.sat"), saturating),
    **dict.fromkeys(_both_signs("shl.sat"), saturating_shift),
    **dict.fromkeys(_both_signs("mul.fix", "div.fix"), partial(fixed_point, False)),
    **dict.fromkeys(_both_signs("mul.fix.sat", "div.fix.sat"), partial(fixed_point, True)),
}
# `llvm.sadd.sat` gives "s" and "add".
_SIGNS_AND_NAMES: Final = {f"llvm.{key}": (key[0], key[1:].partition(".")[0]) for key in RULES}
