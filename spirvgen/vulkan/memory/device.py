"""Reading and writing a buffer by its device address.

GPUs add a word to a base address for nothing, but 64-bit arithmetic takes them several instructions. An access stays
in the buffer that its pointer came from. So where no buffer has more than 4 GiB, a word says how far it is from there.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import gcd
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.driver.quirks import Quirk
from spirvgen.expand.expander import Expander
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.types import (
    DEVICE,
    I32,
    I64,
    StructType,
    Type,
    array_type,
    int_type,
    pointer_type,
    struct_type,
    vector_type,
)
from spirvgen.ir.values import INBOUNDS, Instruction, Value
from spirvgen.tablegen_data.spirv_types import BLOCK, INVARIANT_BLOCK
from spirvgen.vulkan.memory.grains import Step, Steps, has_short_buffers
from spirvgen.vulkan.memory.provenance import Group
from spirvgen.vulkan.memory.storage import Memory
from spirvgen.vulkan.numbers.support import BUFFER_ACCESS, may_store

_NEAR: Final = 1 << 30  # bytes


def indexed_groups(job: Job, groups: Iterable[Group], steps: Steps) -> set[Group]:
    """Those whose pointers are places, if they are into a buffer. A signed word can't count all its bytes."""
    closed = [group for group in groups if group.is_closed and not group.is_numbered] if has_short_buffers(job) else []
    return {group for group in closed if group.grain > 1 or group not in steps.turning_back}


def is_invariant_pointer(pointer: Value) -> bool:
    block = pointer.payload if isinstance(pointer, Instruction) else None
    return isinstance(block, StructType) and block.name == INVARIANT_BLOCK


def _known_factor(index: Value) -> int:
    """A small power of two that divides it."""
    product = traced_back(index, "trunc", "sext", "zext")
    if not (isinstance(product, Instruction) and product.op in ("mul", "shl")):
        return 1
    number = known_bits(product.operands[1]) or 0
    return gcd(number or 1 if product.op == "mul" else 1 << min(number, 8), 1 << 8)


class Place(Value):
    """The address `base + grain * index + bytes`, of whose index there is only the lower word.

    A host may pass a pointer into the middle of a buffer, so an index is signed unless it is known to be `ahead`.
    """

    def __init__(
        self, base: Value, grain: int, index: Value, bytes: int = 0, is_index_ahead: bool = True, is_ahead: bool = True
    ) -> None:
        super().__init__(pointer_type(DEVICE))
        self.base, self.grain, self.index, self.bytes = base, grain, index, bytes
        self.is_index_ahead = is_index_ahead
        self.is_ahead = is_ahead or (is_index_ahead and bytes >= 0)

    def moved(self, x: Expander, step: Step) -> Place:
        index, bytes = step.add_terms(x, self.index, self.grain), self.bytes + step.fixed
        is_index_ahead, is_ahead = self.is_index_ahead and step.terms_advance, self.is_ahead and step.advances
        return Place(self.base, self.grain, index, bytes, is_index_ahead, is_ahead)

    def whole_index(self, x: Expander) -> Value:
        return x.add(self.index, i32(self.bytes // self.grain))

    def parts(self, x: Expander) -> tuple[Value, int]:
        """An index that fits a word, and the bytes to add. Accesses that differ only in those share the rest."""
        if self.is_ahead:
            keeps_bytes = self.is_index_ahead and self.bytes >= 0
        else:
            keeps_bytes = self.grain >= 4 and abs(self.bytes) < _NEAR
        return (self.index, self.bytes) if keeps_bytes else (self.whole_index(x), 0)


class DeviceMemory(Memory):
    """A place is a `Place` or a buffer device address."""

    def __init__(self, x: Expander, block: str = BLOCK) -> None:
        super().__init__(x)
        self.block = block

    def invariant(self) -> Memory:
        return DeviceMemory(self.x, INVARIANT_BLOCK)

    def takes_whole(self, type: Type, align: int) -> bool:
        return align >= self.layout.size(type) and type.lanes != 3

    def unit_for(self, type: Type, align: int) -> Type:
        return type.scalar if 8 * align >= type.bits else int_type(8 * align)

    def after(self, place: Value, bytes: int) -> Value:
        if not isinstance(place, Place):
            return super().after(place, bytes)
        return Place(place.base, place.grain, place.index, place.bytes + bytes, place.is_index_ahead, place.is_ahead)

    def pointer(self, place: Value, type: Type) -> Value:
        if not type.bits:
            raise unsupported(f"a `{type}` in global memory")
        x, is_storable = self.x, may_store(self.x.job, type)  # or else `fit-numbers` goes by words
        if is_storable:
            x.job.requirements.capability(BUFFER_ACCESS.get(type.bits))
        if isinstance(place, Place):
            (index, bytes), base, grain = place.parts(x), place.base, place.grain
            # An access chain's index is signed, so it can't count 4 GiB in bytes.
            is_element = is_storable and grain == self.layout.size(type) > 1 and known_bits(index) is None
            if is_element and place.is_ahead:
                return self._member(x.add(base, bytes), array_type(type, 0), index)
            if is_element and x.job.avoids(Quirk.SLOW_CARRIES):
                return self._element_either_way(base, type, index, bytes)
            offset = x.resize(x.mul(index, grain), I64) if place.is_ahead else x.mul(x.resize(index, I64, True), grain)
            place = x.add(x.add(base, offset), bytes)
        return self._member(place, type) if is_storable and self.block != BLOCK else self._cast(place)

    def pointer_into_array(self, place: Value, type: Type) -> Value:
        pointer = self.pointer(place, type)
        if isinstance(pointer, Instruction) and pointer.op == "inttoptr" and may_store(self.x.job, type):
            return self._member(pointer.operands[0], array_type(type, 0), i32(0))
        return pointer

    def _element_either_way(self, base: Value, type: Type, index: Value, bytes: int) -> Value:
        """A negative index counts from 4 GiB before the base, which changes only the upper word of that.

        Neighbours share that start if what sets them apart fits below the index's own bits, so that no sum wraps.
        """
        x, size, words = self.x, self.layout.size(type), vector_type(I32, 2)
        bits, step = 33 - size.bit_length(), bytes // size if 0 <= bytes < size * _known_factor(index) else 0
        low, high = x.lanes(x.bitcast(x.add(base, bytes - step * size), words))
        start = x.bitcast(x.compose(words, [low, x.add(high, x.ashr(index, bits))]), I64)
        return self._member(start, array_type(type, 0), x.add(x.and_(index, (1 << bits) - 1), step))

    def _cast(self, address: Value) -> Value:
        return self.x.keep(Instruction("inttoptr", pointer_type(DEVICE), [address]))

    def _member(self, address: Value, type: Type, *index: Value) -> Value:
        operands, block = [self._cast(address), i32(0), i32(0), *index], struct_type([type], name=self.block)
        return self.x.keep(Instruction("getelementptr", pointer_type(DEVICE), operands, block, INBOUNDS))

    def _align(self, type: Type) -> int:
        return self.layout.size(type)
