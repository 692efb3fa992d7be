"""Plain instructions that a shader lacks, or has with a weaker meaning."""

from __future__ import annotations

from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.legality import LEGAL
from spirvgen.ir.constants import constant, known_bits
from spirvgen.ir.layout import align_at
from spirvgen.ir.types import I1, I32, int_type
from spirvgen.ir.values import VOLATILE, Instruction, Value
from spirvgen.spirv import grammar

_MOST_UNROLLED: Final = 64  # accesses


def signed_remainder(x: Expander, instruction: Instruction) -> Value | None:
    """Vulkan leaves OpSRem of a negative number undefined."""
    if instruction.type.bits == 1 or not x.is_legal(instruction.type):
        return None
    left, right = instruction.operands
    return x.sub(left, x.mul(x.binary("sdiv", left, right), right))


def ordered(x: Expander, compare: Instruction) -> Value | None:
    if compare.detail not in ("ord", "uno") or x.legality.kind(compare.operands[0].type) != LEGAL:
        return None
    nans = [x.op("spirv.IsNan", one.type.with_scalar(I1), one) for one in dict.fromkeys(compare.operands)]
    return x.xor(x.or_(nans[0], nans[-1]) if len(nans) > 1 else nans[0], compare.detail == "ord")


def copy_memory(x: Expander, copy: Instruction) -> Value:
    target, source, length, *access = copy.operands
    mask, align = [*map(known_bits, access), 0, 1][:2]
    known = known_bits(length)
    size = 1 if known is None else align_at(min(align or 1, 4), known)
    unit, flags = int_type(8 * size), VOLATILE * bool((mask or 0) & grammar.mask_of("MemoryAccess", "Volatile"))

    def copy_one(index: Value) -> Value:
        offset = x.mul(index, size)
        return x.store(x.load(unit, x.advance(source, offset), size, flags), x.advance(target, offset), size, flags)

    if known is None or known > size * _MOST_UNROLLED:
        return x.for_each(x.lshr(length, size.bit_length() - 1), copy_one)
    for index in range(known // size):
        copy_one(constant(I32, index))
    return copy


RULES: Final[dict[str, Rule]] = {"srem": signed_remainder, "fcmp": ordered, "spirv.CopyMemorySized": copy_memory}
