"""The LLVM types that programs use. A scalar's value is always held as its bits, in a Python int."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Int:
    bits: int

    def __str__(self) -> str:
        return f"i{self.bits}"

    def spell(self, bits: int) -> str:
        return str(bits % (1 << self.bits))


@dataclass(frozen=True)
class Float:
    name: str
    bits: int
    fraction: int

    def __str__(self) -> str:
        return self.name

    @property
    def bias(self) -> int:
        return (1 << (self.bits - self.fraction - 2)) - 1

    def encode(self, number: float) -> int:
        """The bits of `number`, cut towards zero. It must not be too small to be normal."""
        sign = (math.copysign(1, number) < 0) << (self.bits - 1)
        infinity = (2 * self.bias + 1) << self.fraction
        if math.isnan(number):
            return sign | infinity | 1 << (self.fraction - 1)
        if math.isinf(number):
            return sign | infinity
        if number == 0:
            return sign
        mantissa, exponent = math.frexp(abs(number))
        magnitude = ((exponent - 2 + self.bias) << self.fraction) + int(math.ldexp(mantissa, self.fraction + 1))
        return sign | min(magnitude, infinity)

    def spell(self, bits: int) -> str:
        if self.bits == 16:
            return f"0x{'H' if self == HALF else 'R'}{bits:04X}"
        if self.bits == 32:  # LLVM writes a float as the double of the same value
            (bits,) = struct.unpack("<Q", struct.pack("<d", *struct.unpack("<f", struct.pack("<I", bits))))
        return f"0x{bits:016X}"


@dataclass(frozen=True)
class Pointer:
    space: int
    bits = 64

    def __str__(self) -> str:
        return f"ptr addrspace({self.space})" if self.space else "ptr"


@dataclass(frozen=True)
class Vector:
    count: int
    element: Scalar

    def __str__(self) -> str:
        return f"<{self.count} x {self.element}>"

    @property
    def bits(self) -> int:
        return self.count * self.element.bits


@dataclass(frozen=True)
class Array:
    count: int
    element: Type

    def __str__(self) -> str:
        return f"[{self.count} x {self.element}]"

    @property
    def members(self) -> tuple[Type, ...]:
        return (self.element,) * self.count

    def enclose(self, text: str) -> str:
        return f"[{text}]"


@dataclass(frozen=True)
class Struct:
    members: tuple[Type, ...]
    packed: bool = False
    name: str = ""

    def __str__(self) -> str:
        return self.name or self.enclose(", ".join(map(str, self.members)))

    def enclose(self, text: str) -> str:
        return f"<{{ {text} }}>" if self.packed else f"{{ {text} }}"


Scalar = Int | Float | Pointer
Plain = Scalar | Vector
Aggregate = Array | Struct
Type = Plain | Aggregate
Path = tuple[int, ...]

I1, I8, I16, I32, I64 = map(Int, (1, 8, 16, 32, 64))
HALF, BFLOAT = Float("half", 16, 10), Float("bfloat", 16, 7)
FLOAT, DOUBLE = Float("float", 32, 23), Float("double", 64, 52)
PRIVATE, GLOBAL, CONSTANT, LOCAL, GENERIC = map(Pointer, range(5))


def element(type: Type) -> Scalar:
    """The type of each lane; a scalar is its own only lane."""
    assert not isinstance(type, Aggregate)
    return type.element if isinstance(type, Vector) else type


def float_element(type: Type) -> Float:
    format = element(type)
    assert isinstance(format, Float)
    return format


def width(type: Type) -> int:
    return element(type).bits


def lanes(type: Type) -> int:
    return type.count if isinstance(type, Vector) else 1


def like(shape: Type, scalar: Scalar) -> Plain:
    """`scalar`, in as many lanes as `shape` has."""
    return Vector(shape.count, scalar) if isinstance(shape, Vector) else scalar


def members(type: Type) -> Iterator[tuple[Path, Type]]:
    """Everything inside `type` and the type itself, each with the indices that reach it."""
    yield (), type
    if isinstance(type, Aggregate):
        for index, member in enumerate(type.members):
            for path, inner in members(member):
                yield (index, *path), inner


def leaves(type: Type) -> list[tuple[Path, Plain]]:
    return [(path, member) for path, member in members(type) if not isinstance(member, Aggregate)]


def holds_pointers(type: Type) -> bool:
    return any(isinstance(element(leaf), Pointer) for _, leaf in leaves(type))


def pack(values: Sequence[int], bits: int) -> int:
    """Lanes side by side, as a bitcast or a store lays them."""
    return sum(value % (1 << bits) << index * bits for index, value in enumerate(values))


def image(type: Type, values: Sequence[int]) -> bytes:
    """What memory holds after a store of these lanes, with zeros for padding."""
    return pack(values, width(type)).to_bytes((lanes(type) * width(type) + 7) // 8, "little")


def spell(type: Type, values: Iterator[int]) -> str:
    """The constant whose scalars, in order, are the next of `values`."""
    if isinstance(type, Aggregate):
        return type.enclose(", ".join(f"{member} {spell(member, values)}" for member in type.members))
    if isinstance(type, Vector):
        texts = [f"{type.element} {spell(type.element, values)}" for _ in range(type.count)]
        return f"splat ({texts[0]})" if len(set(texts)) == 1 else f"<{', '.join(texts)}>"
    assert not isinstance(type, Pointer)
    return type.spell(next(values))
