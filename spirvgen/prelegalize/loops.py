"""Loop hints. LLVM keeps them on the branch back to the header, and SPIR-V wants them in the header."""

from __future__ import annotations

from typing import Any, Final

from spirvgen.context import Context
from spirvgen.ir.cfg import Dominators
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Block, Function, Instruction, Scalar
from spirvgen.spirv import grammar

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


def place_loop_hints(context: Context, function: Function) -> None:
    latches = {
        block: _controls(context, block) for block in function.blocks if " !llvm.loop " in block.instructions[-1].source
    }
    if not any(latches.values()):
        return
    dominators, taken = Dominators(function), set[Block]()
    for latch, controls in latches.items():
        header = next((one for one in latch.successors if dominators.dominates(one, latch)), None)
        if not controls or header is None or header.instructions[-1].op != "br" or _has_hint(header):
            continue
        exits = [one for one in latch.successors if one is not header]
        exits += [one for one in header.successors if not dominators.dominates(one, latch)]
        merge = next((one for one in exits if one not in taken and dominators.dominates(header, one)), None)
        hint = Instruction("loop", VOID, [], controls)
        if merge and latch not in taken:
            hint.blocks = [merge, latch]
            taken.update(hint.blocks)
        if hint.blocks or context.requirements.allows("Op", "OpLoopControlINTEL"):
            header.instructions.insert(-1, hint)


def _has_hint(header: Block) -> bool:
    return any(instruction.op == "loop" for instruction in header.instructions[-2:])


def _controls(context: Context, latch: Block) -> tuple[int, ...]:
    """The mask and its parameters, or nothing."""
    metadata, chosen = context.module.metadata, {}
    for node in metadata.items(metadata.attached(latch.instructions[-1].source, "llvm.loop")):
        hint: list[Any] = metadata.items(node)
        numbers = [item.bits for item in hint if isinstance(item, Scalar)][-1:]
        names = _CONTROLS.get(hint[0], ()) if hint and isinstance(hint[0], str) else ()
        if names[:1] == ("PartialCount",) and numbers == [1]:
            names = ("DontUnroll",)
        for entry in (grammar.get("LoopControl", name) for name in names):
            if len(numbers) >= len(entry.operands) and context.requirements.allows("LoopControl", entry.name):
                chosen[entry.number] = numbers[: len(entry.operands)]
                break
    for stronger, weaker in (
        ("DontUnroll", "Unroll"),
        ("DontUnroll", "PartialCount"),
        ("DependencyLength", "DependencyInfinite"),
    ):
        if grammar.mask_of("LoopControl", stronger) in chosen:
            chosen.pop(grammar.mask_of("LoopControl", weaker), None)
    return (sum(chosen), *(number for bit in sorted(chosen) for number in chosen[bit])) if chosen else ()
