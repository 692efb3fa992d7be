"""Addresses and variables whose type a driver would lay out otherwise than the module does: they go by bytes."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.expand import atomics
from spirvgen.expand.bits import load_bits, store_bits
from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.legality import is_standard
from spirvgen.ir.addresses import byte_offset
from spirvgen.ir.constants import known_bits
from spirvgen.ir.types import GENERIC, PRIVATE, array_type, pointer_type, space_of, target_type
from spirvgen.ir.values import Expression, Instruction, Scalar, Value
from spirvgen.tablegen_data.spirv_types import SPECIALIZED_ARRAY


def address_in_bytes(x: Expander, instruction: Instruction) -> Value | None:
    pointer, indices = instruction.operands[0], instruction.operands[1:]
    if not indices:
        return pointer
    is_plain = x.legality.is_native(instruction.value_type)
    for index in indices:
        is_plain = is_plain and is_standard(index.type)
    if is_plain:
        return None
    return x.advance(pointer, byte_offset(x, x.layout, instruction.value_type, indices), flags=instruction.flags)


def alloca_of_bytes(x: Expander, alloca: Instruction) -> Value | None:
    if space_of(alloca.type) == GENERIC:  # as SYCL has it
        return x.cast("addrspacecast", x.redo(alloca, pointer_type(PRIVATE), *alloca.operands), alloca.type)
    if space_of(alloca.type) != PRIVATE:
        raise unsupported(f"an alloca in address space {space_of(alloca.type)}")
    if not alloca.operands:
        type = x.legality.in_memory(alloca.value_type)
        return None if type is alloca.value_type else x.alloca(type, alloca.align)
    (count,) = alloca.operands
    if isinstance(count, Scalar):
        return x.alloca(array_type(alloca.value_type, count.bits), alloca.align)
    if isinstance(count, Expression) and count.op == "spirv.SpecConstant":
        id, default = (known_bits(operand) or 0 for operand in count.operands)
        element = x.legality.in_memory(alloca.value_type)
        return x.alloca(target_type(SPECIALIZED_ARRAY, [element], [id, count.type.bits, default]), alloca.align)
    x.job.requirements.require("Op", "OpVariableLengthArrayINTEL", "an alloca whose size is known only at run time")
    size = x.mul(x.resize(count, x.job.module.size_type), x.layout.size(alloca.value_type))
    memory = Instruction("spirv.VariableLengthArrayINTEL", alloca.type, [size])
    memory.decorations = (("Alignment", alloca.align),)
    return x.keep(memory)


def load_special(x: Expander, load: Instruction) -> Value | None:
    if load.payload:
        return atomics.atomic_load(x, load)
    x.legality.check_in_memory(load.type)
    return load_bits(x, load) if load.type.bits == 1 else None


def store_special(x: Expander, store: Instruction) -> Value | None:
    if store.payload:
        return atomics.atomic_store(x, store)
    type = store.operands[0].type
    x.legality.check_in_memory(type)
    return store_bits(x, store) if type.bits == 1 else None


RULES: Final[dict[str, Rule]] = {
    "getelementptr": address_in_bytes,
    "alloca": alloca_of_bytes,
    "load": load_special,
    "store": store_special,
}
