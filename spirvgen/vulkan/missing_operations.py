"""Plain instructions that a shader lacks, or has with a weaker meaning."""

from __future__ import annotations

from functools import partial
from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.intrinsics.transfers import copy_unit, for_each_unit, in_units
from spirvgen.expand.legality import LEGAL
from spirvgen.ir.constants import known_bits
from spirvgen.ir.types import I1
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
    if compare.predicate not in ("ord", "uno") or x.legality.kind(compare.operands[0].type) != LEGAL:
        return None
    nans = [x.op("spirv.IsNan", one.type.with_scalar(I1), one) for one in dict.fromkeys(compare.operands)]
    return x.xor(x.or_(nans[0], nans[-1]) if len(nans) > 1 else nans[0], compare.predicate == "ord")


def copy_memory(x: Expander, copy: Instruction) -> Value:
    target, source, length, *access = copy.operands
    mask, align, *_ = [*(known_bits(operand) or 0 for operand in access), 0, 0]
    flags = VOLATILE if mask & grammar.mask_of("MemoryAccess", "Volatile") else 0
    unit, count = in_units(x, length, max(align, 1) if mask & grammar.mask_of("MemoryAccess", "Aligned") else 1)
    for_each_unit(x, count, _MOST_UNROLLED, partial(copy_unit, x, target, source, unit, flags))
    return copy


RULES: Final[dict[str, Rule]] = {"srem": signed_remainder, "fcmp": ordered, "spirv.CopyMemorySized": copy_memory}
