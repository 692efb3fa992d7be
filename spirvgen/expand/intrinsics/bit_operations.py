"""Counting, reversing and shifting bits."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Final

from spirvgen.expand.bits import from_limbs, limbs, standard_parts
from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.legality import LIMB_BITS, container
from spirvgen.ir.constants import constant, known_bits, zero
from spirvgen.ir.types import I32, PointerType
from spirvgen.ir.values import Instruction, Value


def count_ones(x: Expander, instruction: Instruction) -> Value:
    counts = [x.apply("ocl.popcount", part) for part in standard_parts(x, instruction.operands[0])]
    return x.resize(reduce(x.add, counts), instruction.type)


def count_leading_zeros(x: Expander, instruction: Instruction) -> Value:
    type, (lowest, *higher) = instruction.type, standard_parts(x, instruction.operands[0])
    count = x.apply("ocl.clz", lowest)
    for part in higher:
        count = x.select(x.icmp("eq", part, 0), x.add(count, LIMB_BITS), x.apply("ocl.clz", part))
    return x.resize(x.sub(count, container(type).bits - type.bits), type)


def count_trailing_zeros(x: Expander, instruction: Instruction) -> Value:
    """By the ones below the lowest set bit, since OpenCL 1.2 has no `ctz`."""
    value = instruction.operands[0]
    return x.apply("llvm.ctpop", x.and_(x.sub(value, 1), x.not_(value)))


def _swap_groups(x: Expander, value: Value, smallest: int) -> Value:
    """Swap the halves, the halves of those, and so on down to groups of `smallest` bits."""
    width = size = value.type.bits
    while (size := size // 2) >= smallest:
        mask = ((1 << width) - 1) // ((1 << size) + 1)
        value = x.or_(x.shl(x.and_(value, mask), size), x.and_(x.lshr(value, size), mask))
    return value


def _reversed(x: Expander, value: Value, reverse: Callable[[Value], Value]) -> Value:
    wide = container(value.type)
    whole = from_limbs(x, wide, [reverse(part) for part in reversed(standard_parts(x, value))])
    return x.resize(x.lshr(whole, wide.bits - value.type.bits), value.type)


def reverse_bytes(x: Expander, instruction: Instruction) -> Value:
    return _reversed(x, instruction.operands[0], lambda part: _swap_groups(x, part, 8))


def reverse_bits(x: Expander, instruction: Instruction) -> Value:
    if x.job.requirements.allows("Op", "OpBitReverse"):
        return _reversed(x, instruction.operands[0], lambda part: x.apply("spirv.BitReverse", part))
    return _reversed(x, instruction.operands[0], lambda part: _swap_groups(x, part, 1))


def _modulo_width(x: Expander, amount: Value) -> Value:
    width, known = amount.type.bits, known_bits(amount)
    if known is not None:
        return constant(amount.type, known % width)
    if not width & (width - 1):
        return x.and_(amount, width - 1)
    if width <= LIMB_BITS:
        return x.binary("urem", amount, width)
    parts = limbs(x, amount)
    rest = zero(parts[0].type)
    for part in reversed(parts):  # Horner's rule spares us a long division
        rest = x.binary("urem", x.add(x.mul(rest, (1 << LIMB_BITS) % width), x.binary("urem", part, width)), width)
    return x.resize(rest, amount.type)


def funnel_shift(x: Expander, instruction: Instruction) -> Value:
    (high, low, amount), is_left = instruction.operands, instruction.op == "llvm.fshl"
    if high.type.bits == 1:
        return high if is_left else low
    amount = _modulo_width(x, amount)
    complement = x.sub(constant(high.type, high.type.bits - 1), amount)  # with one more, as no shift may be by all bits
    if is_left:
        return x.or_(x.shl(high, amount), x.lshr(x.lshr(low, 1), complement))
    return x.or_(x.shl(x.shl(high, 1), complement), x.lshr(low, amount))


def carryless_multiply(x: Expander, instruction: Instruction) -> Value:
    def iteration(state: list[Value]) -> tuple[list[Value], Value]:
        left, product, addend, bits = state
        product = x.xor(product, x.and_(addend, x.negate(x.and_(bits, 1))))
        left = x.sub(left, 1)
        return [left, product, x.add(addend, addend), x.lshr(bits, 1)], x.icmp("ne", left, 0)

    return x.repeat([constant(I32, instruction.type.bits), zero(instruction.type), *instruction.operands], iteration)[1]


def mask_pointer(x: Expander, instruction: Instruction) -> Value:
    """As an offset, so that a driver still knows which object the pointer is into."""
    pointer, mask = instruction.operands
    assert isinstance(pointer.type, PointerType)
    cleared = x.and_(x.cast("ptrtoint", pointer, mask.type), x.not_(mask))
    return x.advance(pointer, x.negate(cleared))


RULES: Final[dict[str, Rule]] = {
    "ctpop": count_ones,
    "ctlz": count_leading_zeros,
    "cttz": count_trailing_zeros,
    "bswap": reverse_bytes,
    "bitreverse": reverse_bits,
    "fshl": funnel_shift,
    "fshr": funnel_shift,
    "clmul": carryless_multiply,
    "ptrmask": mask_pointer,
}
