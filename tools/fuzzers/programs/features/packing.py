"""Vectors as plain bits, lane by lane, for the host: its back end misplaces lanes of odd widths in memory."""

from __future__ import annotations

from ..builder import Builder
from ..ir_types import Int, Type, lanes, like, width
from ..writer import Value, constant, poison


def has_odd_lanes(type: Type) -> bool:
    return lanes(type) > 1 and width(type) not in (8, 16, 32, 64)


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


def reinterpreted(b: Builder, value: Value, type: Type) -> Value:
    """A bitcast through volatile memory, so that the optimizer can't put the lanes back together."""
    bits, slot, safe = packed(b, value), b.fresh("%v"), safe_type(type)
    b.do(f"{slot} = alloca {bits.type}", at_entry=True)
    b.do(f"store volatile {bits}, ptr {slot}, align 1")
    return unpacked(b, b.emit(safe, f"load volatile {safe}, ptr {slot}, align 1"), type)
