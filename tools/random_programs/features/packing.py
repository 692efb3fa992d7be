"""Vectors as plain bits, lane by lane, for the host: its back end misplaces lanes of odd widths in memory."""

from __future__ import annotations

from ..builder import Builder
from ..ir_types import Int, Type, Vector, lanes, like, width
from ..writer import Value, constant, poison


def has_odd_lanes(type: Type) -> bool:
    return isinstance(type, Vector) and width(type) not in (8, 16, 32, 64)


def safe_type(type: Type) -> Type:
    """A type with the bits of `type` that the host can be trusted to load, store and bitcast."""
    return Int(lanes(type) * width(type)) if has_odd_lanes(type) else type


def packed(b: Builder, value: Value) -> Value:
    if not has_odd_lanes(value.type):
        return value
    whole = constant(safe_type(value.type), 0)
    for lane in range(lanes(value.type)):
        whole = b.binary(
            "or", whole, b.binary("shl", b.resize(b.lane(value, lane), whole.type), lane * width(value.type))
        )
    return whole


def unpacked(b: Builder, bits: Value, type: Type) -> Value:
    if not has_odd_lanes(type):
        return bits
    roomy = Int(max(width(type), 8))  # the host would turn lanes of i1 back into a bitcast, and abort on it
    vector = poison(like(type, roomy))
    for lane in range(lanes(type)):
        piece = b.resize(b.binary("lshr", bits, lane * width(type)), roomy)
        vector = b.emit(vector.type, f"insertelement {vector}, {piece}, i32 {lane}")
    return b.resize(vector, type)
