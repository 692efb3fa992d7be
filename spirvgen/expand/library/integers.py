"""Integer functions. Vulkan has its bit instructions for 32 bits only."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.expand.bits import limbs
from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.intrinsics.integers import bounds, overflowing
from spirvgen.ir.constants import constant
from spirvgen.ir.ops import OPS
from spirvgen.ir.types import I32, int_type
from spirvgen.ir.values import Instruction, Value

_Signed = Callable[..., Value]  # takes the expander, "s" or "u", and the operands


def _doubled(x: Expander, sign: str, value: Value) -> Value:
    return x.resize(value, value.type.with_scalar(int_type(2 * value.type.bits)), sign == "s")


def _right_shift(x: Expander, sign: str, value: Value, count: int) -> Value:
    return x.binary("ashr" if sign == "s" else "lshr", value, count)


def multiply_high(x: Expander, sign: str, left: Value, right: Value) -> Value:
    if left.type.bits < x.limb.bits:
        return x.resize(x.lshr(x.mul(_doubled(x, sign, left), _doubled(x, sign, right)), left.type.bits), left.type)
    half = left.type.bits // 2
    (a, b), (c, d) = ((_right_shift(x, sign, one, half), x.and_(one, (1 << half) - 1)) for one in (left, right))
    first = x.add(x.mul(a, d), x.lshr(x.mul(b, d), half))
    second = x.add(x.mul(b, c), x.and_(first, (1 << half) - 1))
    return x.add(x.add(x.mul(a, c), _right_shift(x, sign, first, half)), _right_shift(x, sign, second, half))


def _saturating(op: str) -> _Signed:
    def build(x: Expander, sign: str, left: Value, right: Value) -> Value:
        (result, wraps), (lowest, highest) = overflowing(x, sign, op, left, right), bounds(left.type.bits, sign)
        if sign == "u":
            return x.select(wraps, constant(left.type, highest if op == "add" else lowest), result)
        return x.select(wraps, x.xor(x.ashr(left, left.type.bits - 1), highest), result)

    return build


def saturating_multiply_add(x: Expander, sign: str, left: Value, right: Value, addend: Value) -> Value:
    lowest, highest = bounds(left.type.bits, sign)
    exact = x.add(x.mul(_doubled(x, sign, left), _doubled(x, sign, right)), _doubled(x, sign, addend))
    return x.resize(x.apply(f"llvm.{sign}max", x.apply(f"llvm.{sign}min", exact, highest), lowest), left.type)


_BY_SIGN: Final[dict[str, _Signed]] = {
    "min": lambda x, sign, a, b: x.apply(f"glsl.{sign.upper()}Min", a, b),
    "max": lambda x, sign, a, b: x.apply(f"glsl.{sign.upper()}Max", a, b),
    "clamp": lambda x, sign, a, low, high: x.apply(f"ocl.{sign}_min", x.apply(f"ocl.{sign}_max", a, low), high),
    "abs": lambda x, sign, a: x.apply("llvm.abs", a) if sign == "s" else a,
    "abs_diff": lambda x, sign, a, b: x.sub(x.apply(f"ocl.{sign}_max", a, b), x.apply(f"ocl.{sign}_min", a, b)),
    "hadd": lambda x, sign, a, b: x.add(x.and_(a, b), _right_shift(x, sign, x.xor(a, b), 1)),
    "rhadd": lambda x, sign, a, b: x.sub(x.or_(a, b), _right_shift(x, sign, x.xor(a, b), 1)),
    "add_sat": _saturating("add"),
    "sub_sat": _saturating("sub"),
    "mul_hi": multiply_high,
    "mad_hi": lambda x, sign, a, b, c: x.add(multiply_high(x, sign, a, b), c),
    "mad_sat": saturating_multiply_add,
    "mul24": lambda x, sign, a, b: x.mul(a, b),
    "mad24": lambda x, sign, a, b, c: x.add(x.mul(a, b), c),
    "upsample": lambda x, sign, high, low: x.or_(x.shl(_doubled(x, "u", high), high.type.bits), _doubled(x, "u", low)),
}


def by_sign(x: Expander, instruction: Instruction) -> Value:
    sign, _, name = OPS[instruction.op].name.partition("_")
    return _BY_SIGN[name](x, sign, *instruction.operands)


def count_ones(x: Expander, instruction: Instruction) -> Value:
    low, *high = (x.apply("spirv.BitCount", word) for word in limbs(x, instruction.operands[0], I32))
    return x.resize(x.add(low, high[0]) if high else low, instruction.type)


def count_leading_zeros(x: Expander, instruction: Instruction) -> Value:
    low, *high = (x.apply("glsl.FindUMsb", word) for word in limbs(x, instruction.operands[0], I32))  # -1 for zero
    highest = x.select(x.icmp("slt", high[0], 0), low, x.add(high[0], 32)) if high else low
    return x.resize(x.sub(constant(highest.type, instruction.type.bits - 1), highest), instruction.type)


def reverse_bits(x: Expander, instruction: Instruction) -> Value | None:
    type = instruction.type
    if type.bits == 32:
        return None
    low, *high = (x.apply("spirv.BitReverse", word) for word in limbs(x, instruction.operands[0], I32))
    if high:
        return x.or_(x.shl(x.resize(low, type), 32), x.resize(high[0], type))
    return x.resize(x.lshr(low, 32 - type.bits), type)


RULES: Final[dict[str, Rule]] = {
    **{f"ocl.{sign}_{name}": by_sign for sign in "su" for name in _BY_SIGN},
    "ocl.popcount": count_ones,
    "ocl.clz": count_leading_zeros,
    "ocl.ctz": lambda x, one: x.apply("llvm.cttz", one.operands[0]),
    "ocl.rotate": lambda x, one: x.apply("llvm.fshl", one.operands[0], *one.operands),
    "spirv.BitReverse": reverse_bits,
}
