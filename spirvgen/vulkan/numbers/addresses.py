"""Device addresses without 64-bit integers, and accesses through them of types that a buffer can't hold."""

from __future__ import annotations

from typing import Final

from spirvgen.expand.expander import Expander
from spirvgen.ir.barriers import Scope
from spirvgen.ir.constants import i32
from spirvgen.ir.types import DEVICE, I32, I64, VOID, Type, int_type, pointer_type, vector_type
from spirvgen.ir.values import Instruction, Undef, Value
from spirvgen.vulkan.numbers.support import BUFFER_ACCESS, may_store

_MOST_BYTES: Final = 16  # in one access


def pointer_at(x: Expander, address: Value) -> Value:
    operand = address if x.is_legal(I64) else x.bitcast(address, vector_type(I32, 2))
    return x.keep(Instruction("inttoptr", pointer_type(DEVICE), [operand]))


def _unit(x: Expander, size: int) -> Type | None:
    """What a buffer can hold of this many bytes, or of a whole share of them."""
    if size > 4:
        return vector_type(I32, min(size, _MOST_BYTES) // 4)
    if not may_store(x.job, int_type(8 * size)):
        return None
    x.job.requirements.capability(BUFFER_ACCESS.get(8 * size))
    return int_type(8 * size)


def _word_around(x: Expander, address: Value) -> tuple[Value, Value]:
    """A pointer to it, and how many bits into it the address lies."""
    return pointer_at(x, x.and_(address, -4)), x.shl(x.and_(x.resize(address, I32), 3), 3)


def load(x: Expander, address: Value, type: Type, flags: int) -> Value:
    """The address is aligned to the size of `type`, which is a power of two."""
    size = type.bits * type.lanes // 8
    unit = _unit(x, size)
    if unit is None:
        pointer, shift = _word_around(x, address)
        return x.bitcast(x.resize(x.lshr(x.load(I32, pointer, 4, flags), shift), int_type(8 * size)), type)
    step = min(size, _MOST_BYTES)
    units = [x.load(unit, pointer_at(x, x.add(address, at)), step, flags) for at in range(0, size, step)]
    words = [word for one in units for word in x.lanes(one)]
    return x.bitcast(x.from_lanes(words), type)


def store(x: Expander, address: Value, value: Value, flags: int) -> Value:
    size = value.type.bits * value.type.lanes // 8
    unit = _unit(x, size)
    if unit is None:
        return _store_in_word(x, address, x.bitcast(value, int_type(8 * size)))
    if size <= 4:
        return x.store(x.bitcast(value, unit), pointer_at(x, address), size, flags)
    words = x.lanes(x.bitcast(value, vector_type(I32, size // 4)))
    for at in range(0, len(words), unit.lanes):
        part = x.compose(unit, words[at : at + unit.lanes])
        stored = x.store(part, pointer_at(x, x.add(address, 4 * at)), 4 * unit.lanes, flags)
    return stored


def _store_in_word(x: Expander, address: Value, value: Value) -> Value:
    """Another work-item may be writing the other bytes."""
    pointer, shift = _word_around(x, address)
    others, own = x.not_(x.shl(i32((1 << value.type.bits) - 1), shift)), x.shl(x.resize(value, I32), shift)
    for op, bits in (("spirv.AtomicAnd", others), ("spirv.AtomicOr", own)):
        x.op(op, I32, pointer, i32(Scope.QUEUE_FAMILY), i32(0), bits, payload={0: I32})
    return Undef(VOID)
