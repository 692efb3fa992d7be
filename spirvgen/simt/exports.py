"""The functions that are left once each kernel has inlined its meetings. Other modules may call them.

Such a function can't take its caller along. So its barriers are SPIR-V's own and its warp is the caller's subgroup,
and it traps if it finds that this is not the warp that it was to meet.
"""

from __future__ import annotations

from functools import partial
from typing import Final

from spirvgen.diagnostics import error
from spirvgen.driver.job import Job
from spirvgen.ir.builder import Builder
from spirvgen.ir.call_graph import callers_in, reaching
from spirvgen.ir.cleanup import remove_dead_symbols
from spirvgen.ir.constants import constant
from spirvgen.ir.ops import MEETINGS, OF_BLOCK, OF_MASK, SIMT
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.terms import Term
from spirvgen.ir.types import I1
from spirvgen.ir.values import ADDRESS_TAKEN, Function, Instruction, Value
from spirvgen.reflection import Trap
from spirvgen.simt import subgroups
from spirvgen.simt.choice import can_shuffle
from spirvgen.simt.threads import Threads, lanes_of

_ADVICE: Final = "compile it with its kernels, as with --link"


def lower_exports(job: Job) -> None:
    """One that has no lowering is an error in a library. Beside kernels, it only stops being exported."""
    module, callers = job.module, callers_in(job.module)
    if any(function.is_kernel for function in module.functions):
        for function in reaching(callers, lambda one: one.op in SIMT and not _has_lowering(job, one)):
            function.linkage = function.linkage if ADDRESS_TAKEN in function.attributes else "internal"
    remove_dead_symbols(module)
    rule = partial(_lower, job, Threads(job))

    def lower(function: Function) -> None:
        if any(one.op in SIMT for one in function.instructions()):
            rewrite(function, rule, SIMT)

    job.for_each_function(lower)


def _has_lowering(job: Job, one: Instruction) -> bool:
    if one.op not in MEETINGS:
        return one.op != "block.exit"
    return one.op in OF_BLOCK or (lanes_of(one).width > 0 and can_shuffle(job))


def _lower(job: Job, threads: Threads, b: Builder, one: Instruction) -> Value | None:
    if not _has_lowering(job, one):
        raise error("warp-lowering", "this has no lowering in a function that is called from another module", _ADVICE)
    if one.op not in MEETINGS:
        return threads.lower_id(b, one)
    if lanes_of(one).width:
        cause = Trap("trap", f"the caller's subgroup is not its warp; {_ADVICE}", function=b.function.name)
        b.when(_is_astray(threads, b, one).value, lambda: job.host.trap(b, cause))
    return subgroups.lower(threads, b, one)


def _is_astray(threads: Threads, b: Builder, meeting: Instruction) -> Term:
    width, index = lanes_of(meeting).width, threads.index(b)
    size, lane = (Term(b, threads.read(b, name)) for name in ("SubgroupMaxSize", "SubgroupLocalInvocationId"))
    is_astray = size.differs(width) | lane.differs(index & width - 1)
    if meeting.op in OF_MASK:
        absent = ~subgroups.ballot(Term(b, constant(I1, 1)), width)
        is_astray |= (Term(b, meeting.operands[0]) & threads.present_mask(b, width) & absent).differs(0)
    return is_astray
