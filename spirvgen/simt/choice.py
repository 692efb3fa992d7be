"""What stands in the way of each lowering. The scheduler is always right."""

from __future__ import annotations

from typing import Final, NamedTuple

from spirvgen.diagnostics import Diagnostic
from spirvgen.driver.job import Job
from spirvgen.driver.quirks import Api, Quirk
from spirvgen.ir.blame import quote
from spirvgen.ir.kernels import fixed_size
from spirvgen.ir.ops import OF_BLOCK, OF_MASK, OPS
from spirvgen.ir.values import Block, Function, Instruction
from spirvgen.simt.nest import arrange, loops_in
from spirvgen.simt.preparation import is_trap
from spirvgen.simt.spreads import Spread
from spirvgen.simt.uniformity import Uniformity

_MOST_COPIED: Final = 200_000  # instructions, of the code that threads run on their way out
_CAPABILITIES: Final = {"GroupNonUniformShuffle", "GroupNonUniformBallot"}
_SCHEDULED: Final = {
    "block.pause": "a loop waits for another thread",
    **dict.fromkeys(["block.wait", "block.arrive"], "a barrier has a count"),
}
# The execution mode by which Vulkan keeps a subgroup's lanes together in such control flow, and its extension.
RECONVERGENCE: Final = {
    Spread.WARP: ("SubgroupUniformControlFlowKHR", "SPV_KHR_subgroup_uniform_control_flow"),
    Spread.LANE: ("MaximallyReconvergesKHR", "SPV_KHR_maximal_reconvergence"),
}


class Obstacle(NamedTuple):
    reason: str
    instruction: Instruction | None = None


def remark(job: Job, kernel: Function, message: str, obstacle: Obstacle | None = None) -> None:
    if "simt" in job.options.remarks:
        message += f", since {obstacle.reason}" if obstacle else ""
        line = quote(obstacle.instruction) if obstacle and obstacle.instruction else None
        said = Diagnostic("simt", message, severity="remark", function=kernel.name, instruction=line)
        job.diagnostics.remarks.append(said)


def against_barriers(job: Job, kernel: Function, analysis: Uniformity) -> Obstacle | None:
    """Against SPIR-V's own, in a kernel that has no other meetings. `expand` may see to those that traps skip."""
    returning = analysis.leading_to(block for block in kernel.blocks if block.instructions[-1].op == "ret")
    failing = analysis.leading_to(filter(is_trap, kernel.blocks))
    exits = returning if job.avoids(Quirk.EXITS_BEFORE_BARRIERS) else returning | failing
    for meeting, spread in analysis.attendance(exits.__contains__).items():
        if meeting.op in _SCHEDULED:
            return Obstacle(_SCHEDULED[meeting.op], meeting)
        if spread:
            return Obstacle("not every thread is sure to reach a barrier", meeting)
    return None


def can_shuffle(job: Job) -> bool:
    return all(map(job.profile.target.has, _CAPABILITIES)) and job.requirements.limits.highest_version >= 13


def against_device(job: Job, kernel: Function, width: int) -> Obstacle | None:
    """Against subgroups, whatever the kernel's control flow."""
    target, size = job.profile.target, fixed_size(kernel.modes)
    is_promised = target.warp_lowering == "subgroups" and target.capabilities is None and not target.subgroup_sizes
    if width not in target.subgroup_sizes and not is_promised:
        return Obstacle(f"the target doesn't promise subgroups of {width}")
    if not can_shuffle(job):
        return Obstacle("the target lacks the shuffles and ballots of SPIR-V 1.3")
    if any(mode[0] == "SubgroupSize" and mode[1] != width for mode in kernel.modes):
        return Obstacle("the kernel requires another subgroup size")
    return Obstacle(f"the block's rows of {size[0]} threads are not whole warps") if size and size[0] % width else None


def reconvergence_mode(job: Job, spread: Spread) -> str | None:
    offered = (row for level, row in RECONVERGENCE.items() if level >= spread)
    return next((mode for mode, extension in offered if extension in job.profile.target.extensions), None)


def against_subgroups(job: Job, kernel: Function, analysis: Uniformity) -> Obstacle | None:
    for meeting, spread in analysis.attendance(is_way_out).items():
        if meeting.op in _SCHEDULED:
            return Obstacle(_SCHEDULED[meeting.op], meeting)
        if spread and meeting.op in OF_BLOCK:
            return Obstacle("not every thread is sure to reach a barrier", meeting)
        if spread and not _keeps_lanes_together(job, meeting, spread):
            who = "warps" if spread == Spread.WARP else "lanes"
            return Obstacle(f"the device may go wrong where only some {who} reach a warp operation", meeting)
        if OPS[meeting.op].name in ("shuffle", "reduce") and _has_slow_shuffles(job):
            return Obstacle("the driver's shuffles are slow", meeting)
    return _against_order(kernel, analysis)


def _has_slow_shuffles(job: Job) -> bool:
    return job.avoids(Quirk.SLOW_SHUFFLES) and job.profile.target.warp_lowering != "subgroups"


def is_way_out(block: Block) -> bool:
    return len(block.instructions) > 1 or block.instructions[0].op != "unreachable"


def _keeps_lanes_together(job: Job, meeting: Instruction, spread: Spread) -> bool:
    if job.profile.api is Api.VULKAN:
        return reconvergence_mode(job, spread) is not None
    is_fragile = meeting.op in ("warp.sync", "wave.sync") and job.avoids(Quirk.PARTED_SUBGROUP_BARRIERS)
    return spread == Spread.WARP and not is_fragile and not job.avoids(Quirk.SUBGROUPS_AS_BARRIERS)


def against_local_memory(kernel: Function, analysis: Uniformity) -> Obstacle | None:
    exits = sum(not analysis.ahead.issuperset(block.successors) for block in analysis.ahead)
    if exits * sum(len(one.instructions) for one in kernel.blocks if one not in analysis.ahead) > _MOST_COPIED:
        return Obstacle("threads leave at too many places")
    return _against_order(kernel, analysis)


def _against_order(kernel: Function, analysis: Uniformity) -> Obstacle | None:
    """Against taking the meetings one after the other, each among the threads that are then at that very place."""

    def is_apart(meeting: Instruction, block: Block) -> bool:
        return analysis.control[block] > Spread.BLOCK if meeting.op in OF_BLOCK else block in analysis.split

    strict = {block: one for block, one in analysis.meetings.items() if one.op in OF_BLOCK or one.op in OF_MASK}
    for block, meeting in analysis.meetings.items():
        if meeting.op in _SCHEDULED:
            return Obstacle(_SCHEDULED[meeting.op], meeting)
        if block in strict and is_apart(meeting, block):
            return Obstacle("threads may meet from different places", meeting)
    for loop in loops_in(arrange([block for block in kernel.blocks if block in analysis.ahead])):
        for meeting in filter(None, map(strict.get, loop.blocks)):
            if is_apart(meeting, loop.header) and any(is_apart(meeting, latch) for latch in loop.latches):
                return Obstacle("threads may meet from different iterations", meeting)
    return None
