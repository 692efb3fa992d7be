"""Barriers and atomics, under the Vulkan memory model. `coherence.py` restates them for a device without it."""

from __future__ import annotations

from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.barriers import Scope, semantics_mask
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Instruction, Value
from spirvgen.spirv import grammar

_ACQUIRES: Final = semantics_mask("Acquire", "AcquireRelease", "SequentiallyConsistent")
_RELEASES: Final = semantics_mask("Release", "AcquireRelease", "SequentiallyConsistent")
_MEMORY: Final = {
    semantics_mask("WorkgroupMemory"): "WorkgroupMemory",
    semantics_mask("CrossWorkgroupMemory", "UniformMemory"): "UniformMemory",
    semantics_mask("ImageMemory"): "ImageMemory",
}
_ORDERINGS: Final = {
    (True, False): ("Acquire", "MakeVisible"),
    (False, True): ("Release", "MakeAvailable"),
    (True, True): ("AcquireRelease", "MakeVisible", "MakeAvailable"),
}
_NARROW_SCOPES: Final = [grammar.mask_of("Scope", name) for name in ("Workgroup", "Subgroup", "Invocation")]


def scope(value: Value) -> Value:
    """The workgroup, or else the queue family, which holds all of a launch. Neither needs a feature."""
    return i32(grammar.mask_of("Scope", "Workgroup" if known_bits(value) in _NARROW_SCOPES else "QueueFamily"))


def semantics(value: Value, may_acquire: bool = True, may_release: bool = True) -> Value:
    """What is not a constant might be anything. Vulkan has no order without memory; see also `sequential.py`."""
    known = known_bits(value)
    bits = -1 if known is None else known
    ordering = _ORDERINGS.get((may_acquire and bool(bits & _ACQUIRES), may_release and bool(bits & _RELEASES)))
    memory = [name for mask, name in _MEMORY.items() if bits & mask]
    return i32(semantics_mask(*ordering, *memory) if ordering and memory else 0)


def fence_semantics(value: Value) -> Value:
    """A barrier that names memory orders it, as OpenCL's does."""
    known = known_bits(value)
    return semantics(value if known is None or known & (_ACQUIRES | _RELEASES) else i32(known | _ACQUIRES))


def control_barrier(x: Expander, barrier: Instruction) -> Value:
    execution, memory, order = barrier.operands
    if known_bits(execution) == Scope.SUBGROUP:
        x.job.requirements.capability("GroupNonUniform", "a barrier of a subgroup")
    is_of_subgroup = known_bits(execution) == known_bits(memory) == Scope.SUBGROUP
    return x.keep(barrier.copy(VOID, [execution, memory if is_of_subgroup else scope(memory), fence_semantics(order)]))


RULES: Final[dict[str, Rule]] = {"spirv.ControlBarrier": control_barrier}
