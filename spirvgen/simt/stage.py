"""Give warps and barriers their meaning. The lowerings are loaded only for a module that may need one."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import Stage, module_pass
from spirvgen.ir.ops import SIMT as OPERATIONS
from spirvgen.ir.ops import WMMA
from spirvgen.ir.values import Function
from spirvgen.ir.verifier import require
from spirvgen.simt.waits import is_poll


def _may_synchronize(job: Job) -> bool:
    if not job.census().ops.isdisjoint(OPERATIONS):
        return True
    module = job.module
    return module.has_flat_pointers and any(is_poll(one) for each in module.functions for one in each.instructions())


@module_pass("lower-wmma", ops=WMMA)
def lower_wmma(job: Job) -> None:
    from spirvgen.simt.wmma.lowering import lower_module

    lower_module(job)


@module_pass("lower-warps", when=_may_synchronize)
def lower_warps(job: Job) -> None:
    from spirvgen.simt.lowering import lower_module

    lower_module(job)


def _check(job: Job, function: Function) -> None:
    """No operation of a warp or a block is left."""
    for instruction in function.instructions():
        is_left = instruction.op in OPERATIONS or instruction.op in WMMA
        require(not is_left, "an operation of a warp or a block is left", instruction)


SIMT: Final = Stage("simt", [lower_wmma, lower_warps], _check)
