"""Building the intrinsics that copy and fill memory."""

from __future__ import annotations

from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32
from spirvgen.ir.types import I1, VOID
from spirvgen.ir.values import Scalar, Value


def transfer_bytes(b: Builder, op: str, target: Value, source: Value, size: Value, aligns: tuple[int, int]) -> Value:
    """`llvm.memcpy`, `llvm.memmove` or `llvm.memset`, not volatile. `aligns` are the target's and the source's."""
    attributes = [{"align": aligns[0]}, {"align": aligns[1]}, {}, {}]
    return b.op(op, VOID, target, source, size, Scalar(I1, 0), payload=attributes)


def copy_bytes(b: Builder, target: Value, source: Value, size: int, aligns: tuple[int, int] = (1, 1)) -> Value:
    return transfer_bytes(b, "llvm.memcpy", target, source, i32(size), aligns)
