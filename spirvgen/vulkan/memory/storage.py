"""Reading and writing memory that a shader can only see as an array of one type."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.expand.expander import Expander
from spirvgen.ir import types
from spirvgen.ir.constants import constant, i32
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.types import ArrayType, Type, VectorType, bits_type, int_type, space_of, vector_type
from spirvgen.ir.values import Instruction, Value
from spirvgen.spirv import grammar
from spirvgen.vulkan.memory.provenance import Access
from spirvgen.vulkan.numbers.support import has_number

_SHARERS: Final = {types.LOCAL: "Workgroup", types.STORAGE_BUFFER: "QueueFamily"}  # the scope that can reach each


def choose_element(job: Job, accesses: Sequence[Access]) -> Type:
    """Of an array for these uses. It is a word if the target has nothing that suits them better."""
    element = _agreed_element(job.module.native_layout, accesses)
    may_be_atomic = any(access.is_atomic or access.is_volatile for access in accesses)
    if may_be_atomic and job.profile.binds_buffers and element.bits <= 32:  # such devices have no other atomics
        return types.I32
    return element if has_number(job, element) else types.I32


def _agreed_element(layout: DataLayout, accesses: Sequence[Access]) -> Type:
    """The type that all uses agree on, or else a lane that they agree on, or else a word."""
    used = list(dict.fromkeys(access.type for access in accesses))
    if len(used) == 1 and all(access.align >= layout.size(access.type) for access in accesses):
        return used[0]
    if not all(type.bits for type in used):
        raise unsupported(f"a `{next(type for type in used if not type.bits)}` that shares memory with another type")
    atomic = max((access.type.bits for access in accesses if access.is_atomic), default=0)
    if atomic or len({type.bits for type in used}) != 1 or any(8 * one.align < one.type.bits for one in accesses):
        return int_type(max(32, atomic))
    return used[0].scalar if len({type.scalar for type in used}) == 1 else int_type(used[0].bits)


class Memory:
    """An access is cut into units that are no wider than it is aligned, nor than the memory allows."""

    def __init__(self, x: Expander) -> None:
        self.x = x
        self.layout = x.job.module.native_layout  # the module's may pad or align a number otherwise
        self.grain = 1  # the bytes that a place counts in

    def takes_whole(self, type: Type, align: int) -> bool:
        raise NotImplementedError

    def unit_for(self, type: Type, align: int) -> Type:
        raise NotImplementedError

    def pointer(self, place: Value, type: Type) -> Value:
        """A pointer to the `type` at `place`, which this memory takes whole."""
        raise NotImplementedError

    def pointer_into_array(self, place: Value, type: Type) -> Value:
        """The same, as a cooperative matrix needs it."""
        return self.pointer(place, type)

    def load_unit(self, place: Value, type: Type, flags: int) -> Value:
        return self.x.keep(Instruction("load", type, [self.pointer(place, type)], flags=flags, align=self._align(type)))

    def store_unit(self, place: Value, value: Value, flags: int) -> Value:
        pointer, align = self.pointer(place, value.type), self._align(value.type)
        return self.x.keep(Instruction("store", types.VOID, [value, pointer], flags=flags, align=align))

    def _align(self, type: Type) -> int:
        return 0

    def invariant(self) -> Memory:
        """The same memory, for loads of what nothing writes during the launch."""
        return self

    def after(self, place: Value, bytes: int) -> Value:
        return self.x.add(place, bytes // self.grain)

    def load(self, place: Value, type: Type, align: int, flags: int = 0) -> Value:
        x = self.x
        if self.takes_whole(type, align):
            return self.load_unit(place, type, flags)
        unit, size = self.unit_for(type, align), self.layout.store_size(type)
        units = [self.load_unit(self.after(place, offset), unit, flags) for offset in range(0, size, unit.bits // 8)]
        return x.bitcast(x.compose(vector_type(unit, len(units)), units) if len(units) > 1 else units[0], type)

    def store(self, place: Value, value: Value, align: int, flags: int = 0) -> Value:
        x = self.x
        if self.takes_whole(value.type, align):
            return self.store_unit(place, value, flags)
        unit = self.unit_for(value.type, align)
        count = 8 * self.layout.store_size(value.type) // unit.bits
        units = x.lanes(x.bitcast(value, vector_type(unit, count) if count > 1 else unit))
        for at, one in enumerate(units):
            stored = self.store_unit(self.after(place, at * unit.bits // 8), one, flags)
        return stored


class ArrayMemory(Memory):
    """A place is a 32-bit offset into `variable`, which is an array of `element`, or a struct of them."""

    def __init__(self, x: Expander, variable: Value, array: Type, element: Type) -> None:
        super().__init__(x)
        self.variable = variable
        self.array = array
        self.element = element
        self.element_size = self.layout.size(element)
        self.scope = _SHARERS.get(space_of(variable.type))
        self.is_shared = self.scope is not None
        self.is_written = False

    def viewed_as(self, element: Type) -> ArrayMemory:
        """The same memory as an array of `element`, if a shader can have that."""
        return self

    def takes_whole(self, type: Type, align: int) -> bool:
        return type is self.element and align >= self.element_size

    def unit_for(self, type: Type, align: int) -> Type:
        assert not isinstance(self.element, VectorType), "a vector is chosen only if every access is of it"
        size = self.layout.store_size(type)
        unit_size = min(align, self.element_size, size & -size)
        return self.element if unit_size == self.element_size else int_type(8 * unit_size)

    def pointer(self, place: Value, type: Type) -> Value:
        x, row = self.x, self.array.element if isinstance(self.array, ArrayType) else None
        indices = [self.index(place)]
        if isinstance(row, ArrayType):  # of a long table; its length is a power of two
            indices = [x.lshr(indices[0], row.count.bit_length() - 1), x.and_(indices[0], row.count - 1)]
        return x.keep(Instruction("getelementptr", self.variable.type, [self.variable, i32(0), *indices], self.array))

    def index(self, place: Value) -> Value:
        return self.x.lshr(place, (self.element_size // self.grain).bit_length() - 1)

    def shift(self, place: Value) -> Value:
        """How many bits into its element a place lies."""
        x, within = self.x, self.x.and_(place, self.element_size // self.grain - 1)
        return x.resize(x.shl(within, (8 * self.grain).bit_length() - 1), bits_type(self.element))

    def load_unit(self, place: Value, type: Type, flags: int) -> Value:
        whole = super().load_unit(place, self.element, flags)
        return whole if type is self.element else self.x.resize(self.x.lshr(whole, self.shift(place)), type)

    def store_unit(self, place: Value, value: Value, flags: int) -> Value:
        if value.type is self.element:
            return super().store_unit(place, value, flags)
        x, shift = self.x, self.shift(place)
        others = x.not_(x.shl(constant(self.element, (1 << value.type.bits) - 1), shift))
        bits = x.shl(x.resize(value, self.element), shift)
        if self.scope is None:
            return super().store_unit(place, x.or_(x.and_(self.load_unit(place, self.element, 0), others), bits), flags)
        # Another work-item may be writing the other bytes.
        operands = [self.pointer(place, self.element), i32(grammar.mask_of("Scope", self.scope)), i32(0)]
        x.keep(Instruction("spirv.AtomicAnd", self.element, [*operands, others], {0: self.element}))
        return x.keep(Instruction("spirv.AtomicOr", self.element, [*operands, bits], {0: self.element}))
