"""Operations that move data between lanes, or between vectors and scalars."""

from __future__ import annotations

import math

from ..builder import Builder
from ..ir_types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    HALF,
    I32,
    I64,
    Float,
    Int,
    Plain,
    Scalar,
    Struct,
    Type,
    Vector,
    element,
    lanes,
    pack,
    width,
)
from ..samples import Kind
from ..writer import Value, constant, listed, poison
from . import floats
from .packing import reinterpreted


def _index(b: Builder, count: int) -> Value:
    type = b.scalar(Kind.INT, 128)
    return b.below(type, min(count, 1 << type.bits))


def extract_lane(b: Builder, type: Type) -> Value:
    vector = b.vector_of(element(type))
    return b.lane(b.value(vector), _index(b, vector.count))


def insert_lane(b: Builder, type: Type) -> Value:
    return b.emit(type, f"insertelement {b.value(type)}, {b.value(element(type))}, {_index(b, lanes(type))}")


def _shuffle(b: Builder, left: Value, right: Value, mask: list[int | None]) -> Value:
    indices = listed([f"i32 {'poison' if index is None else index}" for index in mask])
    type = Vector(len(mask), element(left.type))
    return b.emit(type, f"shufflevector {left}, {right}, {Vector(len(mask), I32)} <{indices}>")


def shuffle(b: Builder, type: Type) -> Value:
    source, count = b.vector_of(element(type)), lanes(type)
    left, both = b.value(source), b.chance(0.7)
    right = b.value(source) if both else poison(source)
    mask: list[int | None] = [b.rng.randrange(source.count << both) for _ in range(count)]
    if b.chance(0.7):
        return _shuffle(b, left, right, mask)
    mask = [None if b.chance(0.3) else index for index in mask]  # a second shuffle fills the poison lanes
    patch: list[int | None] = [lane + count * (index is None) for lane, index in enumerate(mask)]
    return _shuffle(b, _shuffle(b, left, right, mask), b.value(type), patch)


def _same_size(b: Builder, bits: int) -> Plain:
    scalars: list[Scalar] = [Int(size) for size in range(1, min(bits, 1024) + 1)]
    scalars += [format for format in (HALF, BFLOAT) if format.name in b.families]
    scalars += [FLOAT, DOUBLE] * ("float" in b.families)
    fitting = [scalar for scalar in scalars if bits % scalar.bits == 0 and bits // scalar.bits <= 256]
    scalar = b.rng.choices(fitting, [1 if bits // scalar.bits <= 16 else 0.1 for scalar in fitting])[0]
    return scalar if scalar.bits == bits and b.chance(0.8) else Vector(bits // scalar.bits, scalar)


def bitcast(b: Builder, type: Type) -> Value:
    source = _same_size(b, lanes(type) * width(type))
    # Unless one lane width divides the other, LLVM's optimizer aborts on folding the cast, so keep it from others.
    foldable = max(width(source), width(type)) % min(width(source), width(type)) == 0
    given = b.exactly if foldable else b.loaded
    if isinstance(element(type), Float):  # arbitrary bits could be a denormal or a signalling NaN
        source = Vector(lanes(source), Int(width(source))) if isinstance(element(source), Float) else source
        bits = pack(b.sample(type), width(type))
        value = given(source, [bits >> lane * width(source) for lane in range(lanes(source))])
    elif isinstance(element(source), Float) or not foldable:
        value = given(source, b.sample(source, nan=False))
    else:
        value = b.value(source)
    result = b.either(lambda: b.cast("bitcast", value, type), lambda: reinterpreted(b, value, type))
    if foldable:
        return result
    b.observe(result)
    return b.leaf(type)


def reduce_integers(b: Builder, type: Type) -> Value:
    name = b.one_of("add mul and or xor smin smax umin umax")
    return b.intrinsic(type, f"vector.reduce.{name}", b.value(b.vector_of(element(type))))


def reduce_floats(b: Builder, type: Type) -> Value:
    name, vector = b.one_of("fadd fadd fmul fmin fmax fminimum fmaximum"), b.vector_of(element(type))
    if name == "fadd":
        operands = [b.value(type), b.value(vector)]
    elif name == "fmul":  # products of integers stay coarse
        operands = [b.given(of, lambda: b.rng.randint(-99, 99) | 1) for of in (type, vector)]
    elif b.chance(0.3):
        operands = [b.given(vector, lambda: b.rng.choice([0.0, -0.0, 0.0, -0.0, math.nan, -1.0, 1.0]))]
    else:
        operands = [b.value(vector)]
    result = b.intrinsic(type, f"vector.reduce.{name}", *operands)
    return floats.positive_zeros(b, result) if name in ("fmin", "fmax") else result


def reverse(b: Builder, type: Type) -> Value:
    return b.intrinsic(type, "vector.reverse", b.value(type))


def splice(b: Builder, type: Type) -> Value:
    side = b.one_of("left right")
    offset = constant(I32, b.rng.randrange(lanes(type)) + (side == "right"))
    return b.intrinsic(type, f"vector.splice.{side}", b.value(type), b.value(type), offset)


def subvector(b: Builder, type: Type) -> Value:
    count, scalar = lanes(type), element(type)
    if count > 16 or b.chance(0.5):
        part = Vector(b.rng.randint(1, count), scalar)
        start = b.rng.randrange(count // part.count) * part.count
        whole, inserted = b.value(type), b.value(part)

        def by_shuffles() -> Value:
            padded = _shuffle(b, inserted, inserted, [(lane - start) % part.count for lane in range(count)])
            return _shuffle(b, whole, padded, [i + count * (0 <= i - start < part.count) for i in range(count)])

        return b.either(lambda: b.intrinsic(type, "vector.insert", whole, inserted, constant(I64, start)), by_shuffles)
    pieces = b.rng.randint(1, 3)
    whole, start = b.value(Vector(count * pieces + b.chance(0.3), scalar)), b.rng.randrange(pieces) * count
    return b.either(
        lambda: b.intrinsic(type, "vector.extract", whole, constant(I64, start)),
        lambda: _shuffle(b, whole, whole, [start + lane for lane in range(count)]),
    )


def interleave(b: Builder, type: Type) -> None:
    factor = b.rng.choice([2, 2, 2, 2, 3, 4, b.rng.randint(5, 8)]) if lanes(type) * width(type) <= 128 else 2
    part = Vector(min(lanes(type), 256 // factor), element(type))
    whole, parts = Vector(part.count * factor, part.element), Struct((part,) * factor)
    if b.chance(0.5):
        operands = [b.value(part) for _ in range(factor)]
        b.observe(
            b.either(lambda: b.intrinsic(whole, f"vector.interleave{factor}", *operands), lambda: _woven(b, operands))
        )
        return
    value = b.value(whole)

    def by_shuffles() -> Value:
        result = poison(parts)
        for index in range(factor):
            result = b.insert(result, _shuffle(b, value, value, list(range(index, whole.count, factor))), (index,))
        return result

    b.observe(b.either(lambda: b.intrinsic(parts, f"vector.deinterleave{factor}", value), by_shuffles))


def _woven(b: Builder, parts: list[Value]) -> Value:
    """An interleaving made of shuffles, since the host can't legalize the intrinsic for most types."""
    factor, count = len(parts), len(parts) * lanes(parts[0].type)
    result = poison(Vector(count, element(parts[0].type)))
    for index, part in enumerate(parts):
        spread = _shuffle(b, part, part, [lane // factor for lane in range(count)])
        result = _shuffle(b, result, spread, [lane + count * (lane % factor == index) for lane in range(count)])
    return result


def step_vector(b: Builder, type: Type) -> Value:
    steps = b.intrinsic(Vector(lanes(type), Int(max(width(type), 8))), "stepvector")
    return b.binary("add", b.resize(steps, type), b.value(type))


def active_lanes(b: Builder, type: Type) -> Value:
    counter = b.rng.choice([Int(16), I32, I64])
    base = b.rng.choice([0, 5, (1 << counter.bits - 1) - 2, (1 << counter.bits) - 1000])
    limit = max(base + b.rng.randint(-1, lanes(type) + 1), 1)
    return b.intrinsic(type, "get.active.lane.mask", b.exactly(counter, [base]), b.exactly(counter, [limit]))
