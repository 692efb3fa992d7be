"""Laying bare where flat pointers come from, for `inference`: it can't follow one through a call or through memory."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.cleanup import remove_dead_symbols
from spirvgen.ir.types import GENERIC, pointer_type, types_within
from spirvgen.ir.values import Function
from spirvgen.simplify.inference import has_generic_pointers
from spirvgen.simplify.inlining import inline_calls
from spirvgen.simplify.splitting import promote_variables

# How many instructions inlining may copy: so many for each of the module's, and an allowance for small modules.
_GROWTH: Final = 8
_ALLOWANCE: Final = 20_000


@module_pass("expose-pointers", when=has_generic_pointers)
def expose_pointers(job: Job) -> None:
    if not job.module.has_flat_pointers and job.requirements.allows("Capability", "GenericPointer"):
        return
    module = job.module
    size = sum(len(block.instructions) for function in module.functions for block in function.blocks)
    inline_calls(module, _passes_flat_pointers, _GROWTH * size + _ALLOWANCE)
    remove_dead_symbols(module)
    job.for_each_function(lambda function: promote_variables(job, function))
    remove_dead_symbols(module)


def _passes_flat_pointers(function: Function) -> bool:
    passed = [argument.attributes.get("byval", argument.type) for argument in function.arguments]
    return pointer_type(GENERIC) in types_within([function.result, *passed])
