"""Sizes, alignments and offsets in bytes, by the rules of LLVM's data layout strings."""

from __future__ import annotations

from functools import lru_cache
from typing import Final

from spirvgen.ir.types import ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType

_DEFAULTS: Final = "i8:8-i16:16-i32:32-i64:32-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0-p:64:64"


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step


def power_of_two_above(number: int) -> int:
    """The least power of two that is `number` or more."""
    return 1 << max(number - 1, 0).bit_length()


def align_at(align: int, offset: int) -> int:
    """What is known of the alignment `offset` bytes past an address that is aligned to `align`."""
    return min(align, offset & -offset) if offset else align


@lru_cache(maxsize=32)
def _parse(text: str) -> tuple[dict[str, dict[int, int]], dict[int, tuple[int, int]]]:
    """The alignment for each kind of type and width, and the width and alignment of each address space's pointers."""
    aligns: dict[str, dict[int, int]] = {"i": {}, "f": {}, "v": {}, "a": {}}
    pointers: dict[int, tuple[int, int]] = {}
    for spec in f"{_DEFAULTS}-{text}".split("-"):
        head, *numbers = spec.split(":")
        key = int("0" + "".join(filter(str.isdigit, head.partition("(")[0])))
        if head[:1] == "p":
            pointers[key] = int(numbers[0]), int(numbers[1]) // 8
        elif head[:1] in aligns:
            aligns[head[0]][key] = int(numbers[0]) // 8
    return aligns, pointers


class DataLayout:
    def __init__(self, text: str) -> None:
        self.text = text
        self.big_endian = "E" in text.split("-")
        self._aligns, self._pointers = _parse(text)
        self._measured: dict[Type, tuple[int, int]] = {}
        self._offsets: dict[Type, list[int]] = {}

    def pointer_bits(self, space: int = 0) -> int:
        return self._pointer(space)[0]

    def bit_size(self, type: Type) -> int:
        if isinstance(type, VectorType):
            return type.count * self.bit_size(type.element)
        if isinstance(type, PointerType):
            return self.pointer_bits(type.space)
        return type.bits or 8 * self.size(type)

    def store_size(self, type: Type) -> int:
        """How many bytes a store may write."""
        return (self.bit_size(type) + 7) // 8

    def size(self, type: Type) -> int:
        """The distance between neighbours in an array."""
        return self._measure(type)[0]

    def align(self, type: Type) -> int:
        return self._measure(type)[1]

    def offset(self, composite: Type, index: int) -> int:
        if isinstance(composite, StructType):
            self._measure(composite)
            return self._offsets[composite][index]
        if isinstance(composite, VectorType):
            return index * self.store_size(composite.element)
        assert isinstance(composite, ArrayType)
        return index * self.size(composite.element)

    def _pointer(self, space: int) -> tuple[int, int]:
        return self._pointers.get(space) or self._pointers[0]

    def _measure(self, type: Type) -> tuple[int, int]:
        known = self._measured.get(type)
        if known is None:
            size, align = self._unpadded(type)
            known = self._measured[type] = round_up(size, align), align
        return known

    def _unpadded(self, type: Type) -> tuple[int, int]:
        if isinstance(type, IntType):
            aligns = self._aligns["i"]
            width = min((bits for bits in aligns if bits >= type.bits), default=max(aligns))
            return self.store_size(type), aligns[width]
        if isinstance(type, (FloatType, VectorType)):
            stated = self._aligns["f" if isinstance(type, FloatType) else "v"].get(self.bit_size(type))
            return self.store_size(type), stated or power_of_two_above(self.store_size(type))
        if isinstance(type, ArrayType):
            return type.count * self.size(type.element), self.align(type.element)
        if isinstance(type, StructType):
            return self._lay_out(type)
        bits, align = self._pointer(type.space if isinstance(type, PointerType) else 0)  # a handle is like a pointer
        return bits // 8, align

    def _lay_out(self, struct: StructType) -> tuple[int, int]:
        offsets = self._offsets[struct] = []
        end, strictest = 0, 1 if struct.packed else max(1, self._aligns["a"][0])
        for field in struct.fields:
            align = 1 if struct.packed else self.align(field)
            offsets.append(round_up(end, align))
            end, strictest = offsets[-1] + self.size(field), max(strictest, align)
        return end, strictest
