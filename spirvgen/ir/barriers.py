"""SPIR-V's scopes and memory semantics as numbers, and its barrier."""

from __future__ import annotations

from typing import Final

from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Value
from spirvgen.spirv import grammar


class Scope:
    CROSS_DEVICE: Final = grammar.mask_of("Scope", "CrossDevice")
    DEVICE: Final = grammar.mask_of("Scope", "Device")
    QUEUE_FAMILY: Final = grammar.mask_of("Scope", "QueueFamily")
    WORKGROUP: Final = grammar.mask_of("Scope", "Workgroup")
    SUBGROUP: Final = grammar.mask_of("Scope", "Subgroup")
    INVOCATION: Final = grammar.mask_of("Scope", "Invocation")


def semantics_mask(*names: str) -> int:
    return grammar.mask_of("MemorySemantics", *names)


def barrier(
    b: Builder, scope: int = Scope.WORKGROUP, is_local: bool = False, order: str = "SequentiallyConsistent"
) -> Value:
    """It orders local memory, and global memory too unless `is_local`."""
    memory = ["WorkgroupMemory"] if is_local else ["WorkgroupMemory", "CrossWorkgroupMemory"]
    return b.op("spirv.ControlBarrier", VOID, i32(scope), i32(scope), i32(semantics_mask(order, *memory)))
