"""Random types, and random values that lean towards the edge cases.

No program may meet a denormal, so every float that one step hands to another is *coarse*: not finite, or a multiple of
the square root of the smallest normal number. Sums of coarse numbers are coarse, and products are normal or zero.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from enum import Flag, auto
from random import Random

from .ir_types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    GLOBAL,
    HALF,
    I1,
    Aggregate,
    Array,
    Float,
    Int,
    Pointer,
    Scalar,
    Struct,
    Type,
    Vector,
    element,
    leaves,
    members,
)


class Kind(Flag):
    """A set of types: those with one of its shapes and one of its elements."""

    SCALAR, VECTOR = auto(), auto()
    BOOL, INT, FLOAT, POINTER, AGGREGATE = auto(), auto(), auto(), auto(), auto()


SHAPES = Kind.SCALAR | Kind.VECTOR
BOOLS = Kind.BOOL | SHAPES
INTS = Kind.INT | BOOLS
FLOATS = Kind.FLOAT | SHAPES
NUMBERS = INTS | FLOATS
POINTERS = Kind.POINTER | SHAPES
PLAIN = NUMBERS | POINTERS
AGGREGATES = Kind.AGGREGATE | Kind.SCALAR
ANY = PLAIN | AGGREGATES
VECTORS, SCALARS = PLAIN & ~Kind.SCALAR, PLAIN & ~Kind.VECTOR

# Rows of (family, weight, choices). The costly ones are rare, since each expands to a lot of code.
ELEMENTS: list[tuple[Kind, str, float, list[Scalar]]] = [
    (Kind.BOOL, "bool", 6, [I1]),
    (Kind.INT, "int", 22, [Int(bits) for bits in (8, 16, 32, 64)]),
    (Kind.INT, "odd-int", 22, [Int(bits) for bits in (*range(2, 64), 2, 3, 4, 7, 9, 24, 31, 33, 48, 63) if bits % 8]),
    (Kind.INT, "odd-int", 4, [Int(bits) for bits in (24, 40, 48, 56)]),
    (Kind.INT, "wide-int", 5, [Int(bits) for bits in (*range(65, 129), *(65, 96, 127, 128, 128) * 12)]),
    (Kind.INT, "wide-int", 1, [Int(bits) for bits in (*range(129, 257), *(129, 192, 256) * 20)]),
    (Kind.INT, "huge-int", 0.15, [Int(bits) for bits in (*range(257, 1025), *(512, 1023, 1024) * 100)]),
    (Kind.FLOAT, "float", 14, [FLOAT, DOUBLE]),
    (Kind.FLOAT, "half", 4, [HALF]),
    (Kind.FLOAT, "bfloat", 4, [BFLOAT]),
    (Kind.POINTER, "pointer", 4, [GLOBAL]),
]
LENGTHS: list[tuple[str, float, list[int]]] = [
    ("vector", 55, [2, 2, 2, 3, 3, 4, 4, 4]),
    ("vector", 6, [8, 8, 8, 16]),
    ("odd-vector", 30, [1, 1, 1, 5, 5, 5, 6, 7]),
    ("odd-vector", 2, [9, 10, 11, 12, 13, 14, 15, 17]),
    ("huge-vector", 0.8, [24, 31, 32, 32, 32, 33, 64, 65]),
    ("huge-vector", 0.08, [100, 128, 256, 256]),
]
FAMILIES = (*dict.fromkeys([row[1] for row in ELEMENTS] + [row[0] for row in LENGTHS]), "aggregate")
_FAMILY_OF_ELEMENT = {scalar: family for _, family, _, choices in ELEMENTS for scalar in choices}
_FAMILY_OF_LENGTH = {length: family for family, _, choices in LENGTHS for length in choices}
_KIND_OF_CLASS = {Int: Kind.INT, Float: Kind.FLOAT, Pointer: Kind.POINTER}
MOST_VECTOR_BITS = 2048
MOST_LEAVES = 4


def kind_of(type: Type) -> Kind:
    if isinstance(type, Aggregate):
        return AGGREGATES
    scalar = element(type)
    shape = Kind.VECTOR if isinstance(type, Vector) else Kind.SCALAR
    return shape | (Kind.BOOL if scalar == I1 else _KIND_OF_CLASS[scalar.__class__])


def families_in(type: Type) -> set[str]:
    found: set[str | None] = set()
    for _, member in members(type):
        found.add("aggregate" if isinstance(member, Aggregate) else _FAMILY_OF_ELEMENT.get(element(member)))
        found.add(_FAMILY_OF_LENGTH.get(member.count) if isinstance(member, Vector) else None)
    return {family for family in found if family}


def random_scalar(rng: Random, kind: Kind, families: Collection[str], most_bits: int = 1024) -> Scalar:
    """Families outside `families` are used only if `kind` leaves no other choice."""
    rows = [row for row in ELEMENTS if row[0] in kind and row[3][0].bits <= most_bits]
    rows = [row for row in rows if row[1] in families] or rows[:1]
    choices = rng.choices(rows, [row[2] for row in rows])[0][3]
    while (scalar := rng.choice(choices)).bits > most_bits:
        pass
    return scalar


def random_length(rng: Random, families: Collection[str], bits: int = 1) -> int:
    """A number of lanes for elements of `bits`."""
    rows = [row for row in LENGTHS if row[0] in families] or LENGTHS[:1]
    length = rng.choice(rng.choices(rows, [row[1] for row in rows])[0][2])
    return min(length, MOST_VECTOR_BITS // bits if bits <= 64 else 3 if bits <= 256 else 1)


def random_type(rng: Random, kind: Kind, families: Collection[str]) -> Type:
    if kind == AGGREGATES or (Kind.AGGREGATE in kind and "aggregate" in families and rng.random() < 0.25):
        while len(leaves(aggregate := _random_aggregate(rng, families, 2))) > MOST_LEAVES:
            pass
        return aggregate
    scalar = random_scalar(rng, kind, families)
    wanted = Kind.VECTOR in kind and rng.random() < 0.3 and any(row[0] in families for row in LENGTHS)
    if wanted or Kind.SCALAR not in kind:
        return Vector(random_length(rng, families, scalar.bits), scalar)
    return scalar


def _random_aggregate(rng: Random, families: Collection[str], depth: int) -> Aggregate:
    def member() -> Type:
        nested = depth and rng.random() < 0.25
        return _random_aggregate(rng, families, depth - 1) if nested else random_type(rng, PLAIN, families)

    count = rng.choice([0, 1, 2, 2, 2, 3, 3])
    if rng.random() < 0.3:
        return Array(count, member())
    return Struct(tuple(member() for _ in range(count)), packed=rng.random() < 0.3)


def random_int(rng: Random, bits: int) -> int:
    top, some = 1 << (bits - 1), rng.randint(1, bits)
    noise = rng.getrandbits(bits)
    limbs = sum(rng.choice([0, 0xFFFFFFFF]) << at for at in range(0, bits, 32))  # long carries and borrows
    edge = rng.choice([0, 0, 1, -1, -1, top, top, top - 1, top + 1, 1 << (some - 1), (1 << some) - 1])
    choices = [noise, noise, noise, edge, edge, noise >> (some - 1), -(noise >> (some - 1)), noise << some, limbs ^ 1]
    return rng.choice(choices) % (1 << bits)


def random_finite(rng: Random, format: Float) -> float:
    """A coarse number, never zero, of modest size: sums and products of a few are exact in a wider format."""
    sign = rng.choice([1, -1])
    if rng.random() < 0.25:
        return sign * rng.randint(1, 15) / 2  # ties for rounding, and equal operands
    digits = format.fraction + 1
    mantissa = rng.getrandbits(digits) | 1 << (digits - 1)
    return sign * math.ldexp(mantissa >> rng.choice([0, 0, 0, 3]), max(rng.randint(-2, 6) - digits, _grain(format)))


def random_float(rng: Random, format: Float, nan: bool = True) -> float:
    """Any coarse number; a NaN is quiet."""
    roll, sign = rng.random(), rng.choice([1.0, -1.0])
    if roll < 0.3:
        return math.copysign(rng.choice([0.0, 0.0, math.inf] + [math.nan] * 2 * nan), sign)
    if roll < 0.45:
        near_integers = format.fraction + rng.randint(-1, 2)
        exponent = rng.choice([near_integers, rng.randint(format.fraction, format.bias), format.bias])
        return sign * math.ldexp(rng.choice([1, 1 + rng.random(), 2 - 2**-52]), exponent)
    return random_finite(rng, format)


def random_bits(rng: Random, scalar: Scalar, nan: bool = True) -> int:
    return scalar.encode(random_float(rng, scalar, nan)) if isinstance(scalar, Float) else random_int(rng, scalar.bits)


def _grain(format: Float) -> int:
    return (1 - format.bias) // 2
