"""Intrinsics that search or pack lanes under a mask. The host lacks most of them, so Python works out the result."""

from __future__ import annotations

from ..builder import Builder
from ..ir_types import GLOBAL, I1, I8, I16, I32, I64, Type, Vector, element, image, lanes, like, width
from ..samples import Kind
from ..writer import Side, Value, constant
from .places import Region


def _known(b: Builder, type: Type) -> tuple[Value, list[int]]:
    values = b.sample(type)
    return b.exactly(type, values), values


def _mask(b: Builder, shape: Type) -> tuple[Value, list[int]]:
    density = b.rng.choice([0, 0.2, 0.5, 0.5, 0.8, 1])
    bits = [int(b.chance(density)) for _ in range(lanes(shape))]
    return b.exactly(like(shape, I1), bits), bits


def _giving(b: Builder, type: Type, results: list[int], name: str, *arguments: object) -> Value:
    return b.either(lambda: b.intrinsic(type, f"experimental.{name}", *arguments), lambda: constant(type, *results))


def compress(b: Builder, type: Type) -> None:
    type = Vector(min(lanes(type), 33), element(type))
    (vector, values), (mask, bits), (rest, others) = _known(b, type), _mask(b, type), _known(b, type)
    kept = [value for value, bit in zip(values, bits, strict=True) if bit]
    b.observe(_giving(b, type, kept + others[len(kept) :], "vector.compress", vector, mask, rest))


def last_active(b: Builder, type: Type) -> Value:
    shape = b.vector_of(element(type))
    (vector, values), (mask, bits), (default, results) = _known(b, shape), _mask(b, shape), _known(b, type)
    results += [value for value, bit in zip(values, bits, strict=True) if bit]
    return _giving(b, type, results[-1:], "vector.extract.last.active", vector, mask, default)


def first_active(b: Builder, type: Type) -> None:
    _, bits = _mask(b, type)
    vector = b.exactly(type, [bit << b.rng.randrange(width(type)) for bit in bits])
    zero_is_poison = constant(I1, any(bits) and b.chance(0.5))
    b.observe(_giving(b, b.rng.choice([I16, I32, I64]), [[*bits, 1].index(1)], "cttz.elts", vector, zero_is_poison))


def match(b: Builder, type: Type) -> None:
    (vector, values), (mask, bits) = _known(b, type), _mask(b, type)
    wanted = Vector(b.rng.randint(1, 4), element(type))
    needles = b.rng.sample(values + b.sample(wanted), wanted.count)
    found = [bit & (value in needles) for value, bit in zip(values, bits, strict=True)]
    b.observe(_giving(b, mask.type, found, "vector.match", vector, b.exactly(wanted, needles), mask))


def histogram(b: Builder, _: Type) -> None:
    bucket = b.rng.choice([I8, I16, I32, I64])
    table, shape, top = Vector(3, bucket), b.vector_of(I64), (1 << bucket.bits) - 1
    name = b.one_of("add uadd.sat umin umax")
    counts, (step, (amount,)), (mask, bits) = b.sample(table), _known(b, bucket), _mask(b, shape)
    region, chosen = Region.holding(b, image(table, counts), [GLOBAL]), b.rng.choices(range(table.count), k=shape.count)
    pointers = b.advance(region.pointer, b.exactly(like(shape, I32), [at * bucket.bits // 8 for at in chosen]))
    for at, bit in zip(chosen, bits, strict=True):
        old, total = counts[at], counts[at] + amount
        updates = {"add": total & top, "uadd.sat": min(total, top), "umin": min(old, amount), "umax": max(old, amount)}
        counts[at] = updates[name] if bit else old
    with b.only(Side.DEVICE):
        b.do("fence seq_cst")  # without these, LLVM's optimizer overlooks that it touches memory
        b.effect(f"experimental.vector.histogram.{name}", pointers, step, mask)
        b.do("fence seq_cst")
    with b.only(Side.HOST):
        b.store(constant(table, *counts), region.pointer)
    region.observe(b)


def partial_reduction(b: Builder, _: Type) -> None:
    """Which lanes are added to which is open, so only the sum of the result is observed."""
    scalar = b.scalar(Kind.INT, 64)
    start = b.value(Vector(b.rng.randint(1, 5), scalar))
    addends = b.value(Vector(lanes(start.type) * b.rng.randint(1, 3), scalar))

    def total(vector: Value) -> Value:
        return b.intrinsic(scalar, "vector.reduce.add", vector)

    b.observe(
        b.either(
            lambda: total(b.intrinsic(start.type, "vector.partial.reduce.add", start, addends)),
            lambda: b.binary("add", total(start), total(addends)),
        )
    )
