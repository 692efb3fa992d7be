"""Addresses in bytes."""

from __future__ import annotations

from collections.abc import Sequence

from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import zero
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.types import StructType, Type, array_type, int_type, member_type
from spirvgen.ir.values import Scalar, Value


def byte_offset(
    b: Builder, layout: DataLayout, indexed: Type, indices: Sequence[Value], width: Type | None = None
) -> Value:
    """What a getelementptr adds to its pointer. For constant indices it is a constant, and nothing is emitted."""
    type: Type = array_type(indexed, 0)
    offset = zero(width or int_type(layout.pointer_bits()))
    for index in indices:
        if isinstance(type, StructType):
            assert isinstance(index, Scalar)
            offset, type = b.add(offset, layout.offset(type, index.bits)), type.fields[index.bits]
        else:
            step = b.mul(b.resize(index, offset.type, signed=True), layout.offset(type, 1))
            offset, type = b.add(offset, step), member_type(type, 0)
    return offset
