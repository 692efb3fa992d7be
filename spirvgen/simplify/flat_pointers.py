"""Laying bare where flat pointers come from, for `inference`: it can't follow one through a call or through memory."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.ir.cleanup import remove_dead_code, remove_dead_symbols
from spirvgen.ir.promotion import promote_allocas
from spirvgen.ir.types import GENERIC, ArrayType, StructType, Type, pointer_type
from spirvgen.ir.values import Function
from spirvgen.simplify.inlining import inline_calls
from spirvgen.simplify.splitting import split_allocas

# How many instructions inlining may copy: so many for each of the module's, and an allowance for small modules.
_GROWTH: Final = 8
_ALLOWANCE: Final = 20_000
_MOST_ROUNDS: Final = 8  # each frees one more level of variables that point at variables


def expose_pointers(context: Context) -> None:
    if not context.has_flat_pointers and context.requirements.allows("Capability", "GenericPointer"):
        return
    module = context.module
    size = sum(len(block.instructions) for function in module.functions for block in function.blocks)
    inline_calls(module, _passes_flat_pointers, _GROWTH * size + _ALLOWANCE)
    remove_dead_symbols(module)
    context.for_each_function(lambda function: promote_variables(context, function))
    remove_dead_symbols(module)


def promote_variables(context: Context, function: Function) -> None:
    """Turn what allocas can be into SSA values."""
    for _ in range(_MOST_ROUNDS):
        has_split = split_allocas(context.module.layout, function)
        promote_allocas(function)
        remove_dead_code(function)
        if not has_split:
            break


def _passes_flat_pointers(function: Function) -> bool:
    passed = [argument.attributes.get("byval", argument.type) for argument in function.arguments]
    return any(map(_holds_flat_pointer, [function.result, *passed]))


def _holds_flat_pointer(type: Type) -> bool:
    if isinstance(type, StructType):
        return any(map(_holds_flat_pointer, dict.fromkeys(type.fields)))
    return _holds_flat_pointer(type.element) if isinstance(type, ArrayType) else type is pointer_type(GENERIC)
