"""Addresses and variables whose type a driver would lay out otherwise than the module does: they go by bytes."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.expand import atomics
from spirvgen.expand.bits import load_bits, store_bits
from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.legality import is_standard
from spirvgen.ir.constants import zero
from spirvgen.ir.types import PRIVATE, StructType, Type, array_type, member_type, space_of
from spirvgen.ir.values import Instruction, Scalar, Value


def address_in_bytes(x: Expander, instruction: Instruction) -> Value | None:
    pointer, *indices = instruction.operands
    if not indices:
        return pointer
    if x.legality.is_native(instruction.detail) and all(is_standard(index.type) for index in indices):
        return None
    type: Type = array_type(instruction.detail, 0)
    offset = zero(x.context.size_type)
    for index in indices:
        if isinstance(type, StructType):
            assert isinstance(index, Scalar)
            offset, type = x.add(offset, x.layout.offset(type, index.bits)), type.fields[index.bits]
        else:
            step = x.mul(x.resize(index, offset.type, signed=True), x.layout.offset(type, 1))
            offset, type = x.add(offset, step), member_type(type, 0)
    return x.advance(pointer, offset, flags=instruction.flags)


def alloca_of_bytes(x: Expander, alloca: Instruction) -> Value | None:
    if space_of(alloca.type) != PRIVATE:
        raise unsupported(f"an alloca in address space {space_of(alloca.type)}")
    if not alloca.operands:
        return (
            None if x.legality.is_native(alloca.detail) else x.alloca(x.legality.in_memory(alloca.detail), alloca.align)
        )
    (count,) = alloca.operands
    if not isinstance(count, Scalar):
        fix = "give it a constant size, or add --spirv-extensions=SPV_INTEL_variable_length_array"
        raise unsupported("an alloca whose size is known only at run time", fix)
    return x.alloca(array_type(alloca.detail, count.bits), alloca.align)


def load_special(x: Expander, load: Instruction) -> Value | None:
    if load.detail:
        return atomics.atomic_load(x, load)
    if load.type.bits == 1:
        return load_bits(x, load)
    if not load.type.bits:
        x.legality.is_native(load.type)  # refuses a pointer of the wrong width
    return None


def store_special(x: Expander, store: Instruction) -> Value | None:
    type = store.operands[0].type
    if store.detail:
        return atomics.atomic_store(x, store)
    if type.bits == 1:
        return store_bits(x, store)
    if not type.bits:
        x.legality.is_native(type)
    return None


RULES: Final[dict[str, Rule]] = {
    "getelementptr": address_in_bytes,
    "alloca": alloca_of_bytes,
    "load": load_special,
    "store": store_special,
}
