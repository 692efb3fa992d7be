"""Loop hints. LLVM keeps them on the branch back to the header, and SPIR-V wants them in the header."""

from __future__ import annotations

from spirvgen.driver.job import Job
from spirvgen.driver.passes import function_pass
from spirvgen.driver.quirks import Api
from spirvgen.ir.cfg import Dominators
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Block, Function, Instruction
from spirvgen.spirv.loop_controls import loop_controls


@function_pass("place-loop-hints", when=lambda job: job.profile.api is Api.OPENCL)
def place_loop_hints(job: Job, function: Function) -> None:
    hinted = [block for block in function.blocks if "llvm.loop" in block.instructions[-1].attachments]
    latches = {block: loop_controls(job.module.metadata, job.requirements, block) for block in hinted}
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
        if hint.blocks or job.requirements.allows("Op", "OpLoopControlINTEL"):
            header.instructions.insert(-1, hint)


def _has_hint(header: Block) -> bool:
    return any(instruction.op == "loop" for instruction in header.instructions[-2:])
