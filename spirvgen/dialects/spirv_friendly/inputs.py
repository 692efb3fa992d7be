"""`__spirv_BuiltIn*`, as calls and as variables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from spirvgen.diagnostics import error, unsupported
from spirvgen.dialects.call import Call
from spirvgen.dialects.opencl.work_items import dimension, size_input
from spirvgen.dialects.spirv_friendly.notation import fits, in_prose
from spirvgen.driver.job import Job
from spirvgen.ir.addresses import byte_offset
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32, known_bits, leaves, zero
from spirvgen.ir.rewrite import globals_used_by, rewrite
from spirvgen.ir.types import I32, ArrayType, VectorType, vector_type
from spirvgen.ir.values import Expression, Function, Instruction, Value
from spirvgen.tablegen_data.spirv_friendly import EXTENT_INPUTS, SIZE_INPUTS, WORD_INPUTS

_PREFIX: Final = "__spirv_BuiltIn"
_Place = tuple[Function, Value]  # the call that reads a builtin, and an offset in bytes into what it gives


def read(call: Call, name: str, suffixes: Sequence[str]) -> Value:
    """The variable has the type that drivers give it. The call may have integers of another width, or an array."""
    if name not in SIZE_INPUTS and name not in WORD_INPUTS:
        raise unsupported(f"the builtin variable {name}, which no compute kernel has,")
    b, type, lanes = call.builder, call.type, (SIZE_INPUTS | WORD_INPUTS)[name]
    if suffixes and suffixes[0] in ("x", "y", "z"):
        call.arguments = [i32("xyz".index(suffixes[0]))]
    if call.arguments:
        are_integers = all(fits("int", one, {}) for one in (type, call.arguments[0].type))
        if lanes != 3 or len(call.arguments) > 1 or not are_integers:
            raise error("operands", f"the builtin {name} has no overload of these types")
        return dimension(call, name, int(name in EXTENT_INPUTS))
    wanted = vector_type(type.element, type.count) if isinstance(type, ArrayType) else type
    if not fits(shape := f"intx{lanes}" if lanes > 1 else "int", wanted, {}):
        raise error("operands", f"the builtin {name} is read as {type}, but is {in_prose(shape, {})}")
    if SIZE_INPUTS.get(name) == 1:
        return size_input(call, name)
    own = wanted.with_scalar(call.job.module.size_type if name in SIZE_INPUTS else I32)
    value = b.resize(call.read_input(name, own), wanted)
    return value if wanted is type else b.compose(type, b.lanes(value))


def read_variables(job: Job) -> None:
    """The IR puts such a variable in global memory, but nothing can point into SPIR-V's: each load becomes a call."""
    module = job.module
    variables = [one for one in module.variables if one.name.startswith(_PREFIX) and one.initializer is None]
    if not variables:
        return
    start = zero(module.size_type)
    readers = [Function(one.name, one.value_type, [], "external") for one in variables]
    places: dict[Value, _Place] = {one: (reader, start) for one, reader in zip(variables, readers, strict=True)}
    module.functions += readers
    loads = _Loads(job, places)
    job.for_each_function(lambda one: None if places.keys().isdisjoint(globals_used_by(one)) else loads.run(one))


class _Loads:
    def __init__(self, job: Job, places: dict[Value, _Place]) -> None:
        self.layout = job.module.layout
        self.places = places

    def run(self, function: Function) -> None:
        rewrite(function, self._instruction)
        if not self.places.keys().isdisjoint(leaves(function.operands())):
            raise unsupported("a use of a builtin variable's address, other than to load from it,")

    def _place(self, b: Builder, pointer: Value) -> _Place | None:
        if pointer in self.places:
            return self.places[pointer]
        if not isinstance(pointer, (Instruction, Expression)) or pointer.op not in ("addrspacecast", "getelementptr"):
            return None
        base = pointer.operands[0]
        place = self._place(b, base) if isinstance(base, Expression) else self.places.get(base)
        if place is None or pointer.op == "addrspacecast":
            return place
        return place[0], b.add(place[1], byte_offset(b, self.layout, pointer.value_type, pointer.operands[1:]))

    def _instruction(self, b: Builder, instruction: Instruction) -> Value | None:
        if instruction.op != "load":
            place = self._place(b, instruction)
            if place:
                self.places[instruction] = place
            return instruction if place else None  # which leaves it out
        place = self._place(b, instruction.operands[0])
        if place is None:
            return None
        whole, offset, type = b.call(place[0], []), place[1], instruction.type
        if whole.type is type and known_bits(offset) == 0:
            return whole
        if isinstance(whole.type, VectorType) and whole.type.element is type and instruction.align * 8 >= type.bits:
            return b.op("extractelement", type, whole, b.lshr(offset, self.layout.size(type).bit_length() - 1))
        align = self.layout.align(whole.type)
        copy = b.alloca(whole.type, align)
        b.store(whole, copy, align)
        return b.load(type, b.advance(copy, offset), 1)
