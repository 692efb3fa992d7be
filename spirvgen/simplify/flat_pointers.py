"""Laying bare where flat pointers come from, for `inference`: it can't follow one through a call or through memory."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.ir.cleanup import remove_dead_symbols
from spirvgen.ir.types import GENERIC, pointer_type, types_within
from spirvgen.ir.values import Function
from spirvgen.simplify.inlining import inline_calls
from spirvgen.simplify.variables import promote_variables

# How many instructions inlining may copy: so many for each of the module's, and an allowance for small modules.
_GROWTH: Final = 8
_ALLOWANCE: Final = 20_000


def expose_pointers(context: Context) -> None:
    if not context.has_flat_pointers and context.requirements.allows("Capability", "GenericPointer"):
        return
    module = context.module
    size = sum(len(block.instructions) for function in module.functions for block in function.blocks)
    inline_calls(module, _passes_flat_pointers, _GROWTH * size + _ALLOWANCE)
    remove_dead_symbols(module)
    context.for_each_function(lambda function: promote_variables(context, function))
    remove_dead_symbols(module)


def _passes_flat_pointers(function: Function) -> bool:
    passed = [argument.attributes.get("byval", argument.type) for argument in function.arguments]
    return pointer_type(GENERIC) in types_within([function.result, *passed])
