"""LLVM's loop hints as SPIR-V's loop controls."""

from __future__ import annotations

from typing import Any, Final

from spirvgen.ir.metadata import MetadataTable
from spirvgen.ir.values import Block, Scalar
from spirvgen.spirv import grammar
from spirvgen.spirv.requirements import Requirements

# The control for each hint. One that takes a number gets the hint's.
_CONTROLS: Final = {
    "llvm.loop.unroll.enable": ("Unroll",),
    "llvm.loop.unroll.full": ("Unroll",),
    "llvm.loop.unroll.count": ("PartialCount", "Unroll"),
    "llvm.loop.unroll.disable": ("DontUnroll",),
    "llvm.loop.ivdep.enable": ("DependencyInfinite",),
    "llvm.loop.ivdep.safelen": ("DependencyLength",),
    "llvm.loop.ii.count": ("InitiationIntervalINTEL",),
    "llvm.loop.max_concurrency.count": ("MaxConcurrencyINTEL",),
    "llvm.loop.max_interleaving.count": ("MaxInterleavingINTEL",),
    "llvm.loop.intel.speculated.iterations.count": ("SpeculatedIterationsINTEL",),
    "llvm.loop.fusion.disable": ("NoFusionINTEL",),
}
_OVERRULED_BY: Final = {"Unroll": "DontUnroll", "PartialCount": "DontUnroll", "DependencyInfinite": "DependencyLength"}


def loop_controls(metadata: MetadataTable, requirements: Requirements, latch: Block) -> tuple[int, ...]:
    """The mask and its parameters, or nothing."""
    chosen = {}
    for node in metadata.items(latch.instructions[-1].attachments.get("llvm.loop")):
        hint: list[Any] = metadata.items(node)
        numbers = [item.bits for item in hint if isinstance(item, Scalar)][-1:]
        names = _CONTROLS.get(hint[0], ()) if hint and isinstance(hint[0], str) else ()
        if names[:1] == ("PartialCount",) and numbers == [1]:
            names = ("DontUnroll",)
        for entry in (grammar.get("LoopControl", name) for name in names):
            if len(numbers) >= len(entry.operands) and requirements.allows("LoopControl", entry.name):
                chosen[entry.number] = numbers[: len(entry.operands)]
                break
    for weaker, stronger in _OVERRULED_BY.items():
        if grammar.mask_of("LoopControl", stronger) in chosen:
            chosen.pop(grammar.mask_of("LoopControl", weaker), None)
    return (sum(chosen), *(number for bit in sorted(chosen) for number in chosen[bit])) if chosen else ()
