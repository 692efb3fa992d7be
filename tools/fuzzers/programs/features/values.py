"""Operations that take a value of any type and leave it whole."""

from __future__ import annotations

from ..builder import Builder
from ..ir_types import I1, Array, Struct, Type, Vector, lanes, like, members, width
from ..samples import PLAIN
from ..writer import Value, constant


def select(b: Builder, type: Type) -> Value:
    by_lane = isinstance(type, Vector) and b.chance(0.7)
    return b.select(b.value(like(type, I1)) if by_lane else b.condition(), b.value(type), b.value(type))


def insert_member(b: Builder, type: Type) -> Value:
    whole, inner = b.value(type), list(members(type))[1:]
    if not inner:
        return whole
    path, member = b.rng.choice(inner)
    return b.insert(whole, b.value(member), path)


def surround(b: Builder, type: Type) -> Type:
    """A small aggregate with a `type` somewhere in it."""
    if b.chance(0.3):
        return Array(b.rng.randint(1, 2), type)
    fields = [type, b.type(PLAIN)]
    if b.chance(0.5):
        fields.append(Struct(()) if b.chance(0.5) else Array(0, b.type(PLAIN)))
    return Struct(tuple(b.rng.sample(fields, len(fields))), packed=b.chance(0.3))


def extract_member(b: Builder, type: Type) -> Value:
    outer = surround(b, type)
    return b.extract(b.value(outer), b.rng.choice([path for path, member in members(outer) if member == type]))


def freeze(b: Builder, type: Type) -> Value:
    return b.emit(type, f"freeze {b.value(type)}")


def freeze_poison(b: Builder, type: Type) -> Value:
    """A frozen value is arbitrary, but every use sees the same one, so it cancels out."""
    value, ones = b.value(type), b.loaded(type, [-1] * lanes(type))
    sources = [
        lambda: Value(type, b.one_of("poison poison undef")),
        lambda: b.binary("add nuw", ones, ones),
        lambda: b.binary("shl", value, constant(type, width(type))),
    ]
    source = b.rng.choice(sources)()
    frozen = b.either(lambda: b.emit(type, f"freeze {source}"), lambda: constant(type, 0))
    # The mask hides from the optimizer that the two uses cancel.
    there, back = b.rng.choice([("xor", "xor"), ("add", "sub")])
    return b.binary(back, b.binary(there, value, b.binary("and", frozen, ones)), frozen)


def unchosen_poison(b: Builder, type: Type) -> Value:
    return b.select(b.loaded(I1, [1]), b.value(type), Value(type, b.one_of("poison undef")))
