"""The variant of a virtual destructor that calls `operator delete`, which C++ emits whether or not anything is deleted.

A module without `operator new` has no object that it could free, so there the call traps, and is no import.
"""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.builder import Builder
from spirvgen.ir.call_graph import callee_of
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Function, Instruction, Value
from spirvgen.reflection import Trap

_NO_HEAP: Final = Trap("trap", "an object is deleted, and nothing defines operator delete")


def _is_imported_delete(function: Function) -> bool:
    return function.name.startswith("_Zdl") and not function.blocks and function.result is VOID


def _has_no_heap(job: Job) -> bool:
    functions = job.module.functions
    if not any(map(_is_imported_delete, functions)):
        return False
    return bool(job.module.kernels()) and not any(one.name.startswith("_Znw") for one in functions)


@module_pass("trap-on-delete", when=_has_no_heap)
def trap_on_delete(job: Job) -> None:
    def rule(b: Builder, instruction: Instruction) -> Value | None:
        callee = callee_of(instruction)
        return job.host.trap(b, _NO_HEAP) if callee and _is_imported_delete(callee) else None

    job.for_each_function(lambda function: rewrite(function, rule) if function.name.endswith("D0Ev") else None)
