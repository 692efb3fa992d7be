"""`memcpy`, `memmove` and `memset`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.layout import align_at
from spirvgen.ir.types import CONSTANT, GENERIC, VOID, Type, int_type, pointer_type, space_of
from spirvgen.ir.values import VOLATILE, Instruction, Value
from spirvgen.spirv import grammar

_MOST_UNROLLED: Final = 16  # accesses


def stated_align(instruction: Instruction, index: int, default: int = 1) -> int:
    """The alignment that an intrinsic's pointer operand is declared to have."""
    return int(instruction.argument_attributes[index].get("align", default))


def _flags(instruction: Instruction) -> int:
    return VOLATILE if known_bits(instruction.operands[3]) else 0


def in_units(x: Expander, length: Value, align: int) -> tuple[Type, Value]:
    """The widest unit that both the alignment and the length allow, and how many of them there are."""
    known = known_bits(length)
    size = 1 if known is None else align_at(min(align, 4), known)
    if x.layout.size(int_type(8 * size)) != size:  # the layout pads it
        size = 1
    return int_type(8 * size), x.lshr(x.resize(length, x.job.module.size_type), size.bit_length() - 1)


def for_each_unit(x: Expander, count: Value, most_unrolled: int, access: Callable[[Value], object]) -> None:
    known = known_bits(count)
    if known is None or known > most_unrolled:
        x.for_each(count, access)
    else:
        for index in range(known):
            access(i32(index))


def copy_unit(x: Expander, target: Value, source: Value, unit: Type, flags: int, index: Value) -> Value:
    align = unit.bits // 8
    value = x.load(unit, x.advance(source, index, unit), align, flags)
    return x.store(value, x.advance(target, index, unit), align, flags)


def copy_memory(x: Expander, instruction: Instruction) -> Value:
    target, source, length, _ = instruction.operands
    if known_bits(length) == 0:
        return instruction
    access = grammar.mask_of("MemoryAccess", "Aligned", *["Volatile"] * bool(_flags(instruction)))
    align = min(stated_align(instruction, 0), stated_align(instruction, 1))
    size = x.resize(length, x.job.module.size_type)
    return x.op("spirv.CopyMemorySized", VOID, target, source, size, i32(access), i32(align))


def move_memory(x: Expander, instruction: Instruction) -> Value:
    (target, source, length, _), flags = instruction.operands, _flags(instruction)
    spaces = {space_of(target.type), space_of(source.type)}
    if CONSTANT in spaces or (len(spaces) == 2 and GENERIC not in spaces):
        return copy_memory(x, instruction)  # they can't overlap
    unit, count = in_units(x, length, min(stated_align(instruction, 0), stated_align(instruction, 1)))
    size, known = unit.bits // 8, known_bits(count)
    if known is not None and known <= _MOST_UNROLLED:
        for index, value in enumerate([x.load(unit, x.advance(source, at, unit), size, flags) for at in range(known)]):
            x.store(value, x.advance(target, index, unit), size, flags)
        return instruction
    common = pointer_type(max(spaces))  # generic, if either is
    is_forward = x.icmp("ule", *(x.cast("addrspacecast", pointer, common) for pointer in (target, source)))
    last, move_one = x.sub(count, 1), partial(copy_unit, x, target, source, unit, flags)
    return x.for_each(count, lambda index: move_one(x.select(is_forward, index, x.sub(last, index))))


def _fill(x: Expander, instruction: Instruction, value: Value, count: Value) -> Value:
    target, flags = instruction.operands[0], _flags(instruction)
    align = align_at(stated_align(instruction, 0), x.layout.size(value.type))
    for_each_unit(x, count, _MOST_UNROLLED, lambda at: x.store(value, x.advance(target, at, value.type), align, flags))
    return instruction


def set_memory(x: Expander, instruction: Instruction) -> Value:
    _, byte, length, _ = instruction.operands
    unit, count = in_units(x, length, stated_align(instruction, 0))
    return _fill(x, instruction, x.mul(x.resize(byte, unit), 0x01010101), count)


def set_pattern(x: Expander, instruction: Instruction) -> Value:
    _, pattern, count, _ = instruction.operands
    return _fill(x, instruction, pattern, x.resize(count, x.job.module.size_type))


RULES: Final[dict[str, Rule]] = {
    **dict.fromkeys(["memcpy", "memcpy.inline"], copy_memory),
    **dict.fromkeys(["memset", "memset.inline"], set_memory),
    "memmove": move_memory,
    "experimental.memset.pattern": set_pattern,
}
