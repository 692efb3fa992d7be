"""Taking each kernel through the analysis, the choice and the lowering."""

from __future__ import annotations

from functools import partial
from typing import Final

from spirvgen.diagnostics import CompileError, error, unsupported
from spirvgen.driver.interfaces import FULL_SUBGROUPS, HIDDEN, WHOLE_WARPS
from spirvgen.driver.job import Job
from spirvgen.driver.quirks import Api, Quirk
from spirvgen.ir.barriers import Scope
from spirvgen.ir.blame import blame
from spirvgen.ir.builder import Builder
from spirvgen.ir.call_graph import callers_in, reaching
from spirvgen.ir.cfg import order_blocks, postorder
from spirvgen.ir.cleanup import replace_values
from spirvgen.ir.constants import known_bits
from spirvgen.ir.kernels import LARGEST_BLOCK, WORKGROUP_ITEMS, builtin_read, fixed_size
from spirvgen.ir.ops import MEETINGS, SIMT, TRAPS
from spirvgen.ir.rewrite import globals_used_by, rewrite
from spirvgen.ir.types import LOCAL, space_of
from spirvgen.ir.values import Block, Function, Instruction, Value, Variable
from spirvgen.simt import choice, local_memory, scheduler, subgroups
from spirvgen.simt.bulk import most_words, narrow_shuffles
from spirvgen.simt.choice import Obstacle
from spirvgen.simt.counted import COUNTED, expand_counted_barriers
from spirvgen.simt.exports import lower_exports
from spirvgen.simt.preparation import adopt, copy_function, inline, isolate_meetings, prepared_copy
from spirvgen.simt.scratch import Scratch
from spirvgen.simt.spreads import Shape, Spread, impure_functions
from spirvgen.simt.threads import Threads, lanes_of
from spirvgen.simt.uniformity import Uniformity
from spirvgen.simt.waits import is_poll

_MOST_EXCHANGED: Final = 2 * 4 * LARGEST_BLOCK  # bytes, since dynamic shared memory may need the rest
_COUNTER_BYTES: Final = 16


def lower_module(job: Job) -> None:
    module = _Module(job)
    job.for_each_function(lambda function: _Kernel(module, function).lower() if module.is_concerned(function) else None)
    if module.reaching(lambda one: one.op in SIMT) and not job.diagnostics.errors:
        lower_exports(job)


class _Module:
    def __init__(self, job: Job) -> None:
        self.job, self.threads = job, Threads(job)
        self.forced = job.profile.target.warp_lowering
        self.reaching = partial(reaching, callers_in(job.module))
        self._concerned = self.reaching(lambda one: one.op in SIMT or is_poll(one) or _is_native_barrier(one))
        self.inlined = self._concerned | self.reaching(lambda one: one.op in TRAPS)
        self.exiting = self.reaching(lambda one: one.op == "block.exit")
        self.reading_ids = self.reaching(lambda one: builtin_read(one) in subgroups.THREAD_IDS)
        self.impure = impure_functions(job.module.functions)

    def is_concerned(self, function: Function) -> bool:
        return function.is_kernel and function in self._concerned


def _is_native_barrier(instruction: Instruction) -> bool:
    operands = instruction.operands
    return instruction.op == "spirv.ControlBarrier" and known_bits(operands[0]) == Scope.WORKGROUP


def _for_whole_warps(kernel: Function, original: Function) -> Function:
    """A hidden kernel without the emulated copy, for a host that knows the block's shape."""
    twin = copy_function(kernel)
    twin.name, twin.linkage, twin.modes = f"__spirvgen_whole_warps_{original.name}", "external", list(original.modes)
    twin.attributes = {HIDDEN: (WHOLE_WARPS, original.name)}
    twin.arguments = [one.copy() for one in original.arguments]
    replace_values(twin, dict(zip(original.arguments, twin.arguments, strict=True)))
    return twin


class _Kernel:
    def __init__(self, module: _Module, original: Function) -> None:
        self.module, self.job, self.original = module, module.job, original
        self.kernel = prepared_copy(self.job, original, module.inlined.__contains__)
        instructions = self.kernel.instructions()
        self.meetings = [one for one in instructions if one.op in MEETINGS]
        widths = sorted({32 if one.op in COUNTED else lanes_of(one).width for one in self.meetings} - {0})
        if len(widths) > 1:
            raise unsupported(f"the kernel @{original.name}, which has warps of {widths[0]} and of {widths[1]},")
        self.width = widths[0] if widths else 0
        self.size = fixed_size(original.modes)

    def lower(self) -> None:
        forced = self.module.forced
        if not self.meetings:
            return adopt(self.original, self.kernel) if self._exits() else None
        if forced == "scheduler" or (forced == "local-memory" and self.width):
            return self._emulate(None)
        if not self.width:
            obstacle = choice.against_barriers(self.job, self.kernel, self._analyse(self.kernel, 0))
            if not obstacle:
                adopt(self.original, self.kernel) if self._exits() else None
                message = "the whole block reaches every barrier, so they stay as they are"
                return choice.remark(self.job, self.original, message)
        elif not (obstacle := choice.against_device(self.job, self.kernel, self.width)):
            analysis = self._analyse(self.kernel, self.width)
            if not (obstacle := choice.against_subgroups(self.job, self.kernel, analysis) or self._against_spare()):
                return self._use_subgroups(analysis)
        if forced == "subgroups":
            raise self._refusal(obstacle)
        return self._emulate(obstacle)

    def _against_spare(self) -> Obstacle | None:
        if self.size or not self.job.avoids(Quirk.SUBGROUPS_BY_SCHEDULER):
            return None
        obstacle = choice.against_local_memory(self.kernel, self._analyse(self.kernel, 0))
        return obstacle and obstacle._replace(reason="blocks of some shapes need the scheduler")

    def _exits(self) -> bool:
        return self.original in self.module.exiting

    def _analyse(self, kernel: Function, row_width: int) -> Uniformity:
        return Uniformity(kernel, Shape(self.size, row_width), self.module.impure)

    def _use_subgroups(self, analysis: Uniformity) -> None:
        """Unless the size is fixed, rows may not be whole warps. The kernel then takes an emulated copy of itself."""
        job, threads, kernel, original = self.job, self.module.threads, self.kernel, self.original
        spare = None if self.size else copy_function(kernel)
        spread = max(analysis.attendance(choice.is_way_out).values())
        if job.profile.target.driver != "intel-cpu":  # whose subgroups follow the local ids
            self._follow_subgroups(self.width)
        if job.profile.api is Api.VULKAN:
            original.attributes = original.attributes | {FULL_SUBGROUPS: ""}
            original.modes += [(choice.reconvergence_mode(job, spread),)] * (spread > Spread.BLOCK)
        rewrite(kernel, partial(subgroups.lower, threads))
        original.modes = list(dict.fromkeys([*original.modes, ("SubgroupSize", self.width)]))
        message = f"subgroups of {self.width} serve as warps"
        if spare:
            name, _ = self._emulate_in(spare, is_spare=True)
            message += f", or else {name} where the block's rows are not whole warps"
            if job.avoids(Quirk.UNREACHED_BARRIERS) and not any(map(_is_native_barrier, kernel.instructions())):
                job.module.functions.append(_for_whole_warps(kernel, original))
            b, ways = Builder(kernel), (kernel.blocks[0], spare.blocks[0])
            kernel.blocks, blocks = [], kernel.blocks + spare.blocks
            b.enter(Block())
            b.branch((threads.sizes(b)[0] & self.width - 1).equals(0).value, *ways)
            kernel.blocks += blocks
        adopt(original, kernel)
        choice.remark(job, original, message)

    def _follow_subgroups(self, width: int) -> None:
        inline(self.job, self.kernel, self.module.reading_ids.__contains__)
        rewrite(self.kernel, partial(subgroups.renumber_thread, self.module.threads, width))

    def _emulate(self, obstacle: Obstacle | None) -> None:
        name, other = self._emulate_in(self.kernel)
        widths = [mode[1] for mode in self.original.modes if mode[0] == "SubgroupSize"]
        if widths and FULL_SUBGROUPS in self.original.attributes:  # a cooperative matrix must lie within one warp
            order_blocks(self.kernel)
            self._follow_subgroups(widths[0])
        adopt(self.original, self.kernel)
        obstacle = other or obstacle or Obstacle("the target says so")
        choice.remark(self.job, self.original, f"{name} serves for warps and barriers", obstacle)

    def _emulate_in(self, kernel: Function, is_spare: bool = False) -> tuple[str, Obstacle | None]:
        """Returns the name of the lowering, and what ruled out the cheaper one."""
        forced, obstacle = self.module.forced, None
        if any(map(_is_native_barrier, kernel.instructions())):
            for barrier in filter(_is_native_barrier, kernel.instructions()):
                barrier.op, barrier.operands, barrier.payload = "block.sync", [], None
            isolate_meetings(kernel)
        scratch = Scratch(kernel, self.module.threads, self.width, self.job.avoids(Quirk.SUNK_LOADS))
        if forced != "scheduler":
            has_rows = self.width and self.size and (self.size[0] % self.width == 0 or self.size[1:] == (1, 1))
            room = min(self._room() - _COUNTER_BYTES, _MOST_EXCHANGED)
            scratch.depth = max(1, min(most_words(kernel), int(room) // (2 * 4 * scratch.slots)))
            narrow_shuffles(kernel, scratch.depth)
            analysis = self._analyse(kernel, self.width if has_rows else 0)
            if not (obstacle := choice.against_local_memory(kernel, analysis)):
                is_roomy = not is_spare and room >= 2 * 4 * scratch.slots
                local_memory.lower(scratch, analysis, 1 + is_roomy, not self.job.avoids(Quirk.BARRIERS_IN_BRANCHES))
                if self.job.avoids(Quirk.SWITCHES_BY_BARRIERS) and any(x.op == "switch" for x in kernel.instructions()):
                    local_memory.enclose_in_loop(scratch)
                self._allocate(scratch)
                return "local memory", None
            if forced == "local-memory":
                raise self._refusal(obstacle)
        if any(one.op in COUNTED for one in self.meetings):
            expand_counted_barriers(scratch)
        scheduler.lower(scratch, self.job.avoids(Quirk.THREADED_SCHEDULER))
        self._allocate(scratch)
        return "the scheduler", obstacle

    def _room(self) -> float:
        """The bytes of local memory that the kernel's own variables leave."""
        layout, limit = self.job.module.layout, self.job.profile.target.local_memory
        if limit is None:
            return float("inf")
        reached: list[Value] = postorder([self.original], globals_used_by)
        local = [one for one in reached if isinstance(one, Variable) and space_of(one.type) == LOCAL]
        return limit - sum(layout.size(one.value_type) for one in local)

    def _allocate(self, scratch: Scratch) -> None:
        module, original, room = self.job.module, self.original, self._room()
        needed = sum(module.layout.size(one.value_type) for one in scratch.shared.values())
        if needed > room >= 0:
            message = f"warps and barriers need {needed} bytes of local memory, and the kernel leaves only {room}"
            raise error("local-memory", message, "bound the block with __launch_bounds__, or use less shared memory")
        module.variables += scratch.shared.values()
        if self.width and not self.size:
            original.attributes = {WORKGROUP_ITEMS: (1, LARGEST_BLOCK)} | original.attributes

    def _refusal(self, obstacle: Obstacle) -> CompileError:
        message = f"the lowering {self.module.forced!r} would be wrong: {obstacle.reason}"
        failure = error("warp-lowering", message, "leave out --warp-lowering")
        return blame(obstacle.instruction, failure) if obstacle.instruction else failure
