"""Making each kernel whole. A shader can pass no pointer and no image, so only functions of plain values stay calls."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.diagnostics import error, unsupported
from spirvgen.ir.cleanup import keep_reached
from spirvgen.ir.opcodes import TRAPS
from spirvgen.ir.rewrite import globals_used_by
from spirvgen.ir.types import INPUT, VOID, space_of, types_within
from spirvgen.ir.values import Function, Value, Variable
from spirvgen.simplify.inlining import inline_calls
from spirvgen.simplify.variables import promote_variables

# A pointer that was a number could be anyone's, and only a kernel can end the work-item.
_NEEDING_THE_KERNEL: Final = frozenset({"inttoptr", "ptrtoint", *TRAPS})
_MOST_INLINED: Final = 2_000_000  # instructions


def inline_into_kernels(context: Context) -> None:
    module = context.module
    if context.size_type.bits != 64:
        raise error("pointer-width", "Vulkan needs IR with 64-bit pointers", "make the IR for spirv64 or spir64")
    kernels = [function for function in module.functions if function.is_kernel]
    if not kernels:
        raise error("entry", "a Vulkan module needs a kernel, and this one has none", "name one with --entry")
    plain: set[Value] = set()
    done: set[Value] = set()
    for symbol in _keep_reached(context, kernels):
        used = globals_used_by(symbol)
        _refuse_what_is_missing(symbol, is_recursive=not done.issuperset(used))
        done.add(symbol)
        if isinstance(symbol, Function) and plain.issuperset(used) and _has_plain_values(symbol):
            plain.add(symbol)
    inline_calls(module, lambda function: function not in plain, _MOST_INLINED)
    _keep_reached(context, kernels)
    if any(function not in plain and not function.is_kernel for function in module.functions):
        raise error("limit", f"inlining for Vulkan takes more than {_MOST_INLINED:,} instructions")
    context.for_each_function(lambda function: promote_variables(context, function))


def _keep_reached(context: Context, kernels: list[Function]) -> list[Value]:
    """Nothing links to a shader, so what its kernels don't reach goes. Returns the rest, each after what it uses."""
    module = context.module
    reached = keep_reached(module, kernels)
    for symbol in module.symbols():
        symbol.linkage = "internal"
    return reached


def _refuse_what_is_missing(symbol: Value, is_recursive: bool) -> None:
    if isinstance(symbol, Function) and is_recursive:
        raise unsupported(f"recursion (through @{symbol.name})")
    is_declared = (
        not symbol.blocks if isinstance(symbol, Function) else isinstance(symbol, Variable) and not symbol.initializer
    )
    if is_declared and space_of(symbol.type) != INPUT:
        raise unsupported(f"the import @{symbol.name}", "give its definition with --link")


def _has_plain_values(function: Function) -> bool:
    """Its own allocas may stay. A builtin may need an input."""
    types = [function.result, *(argument.type for argument in function.arguments)]
    ops = {instruction.op for instruction in function.instructions()}
    are_numbers = all(type.bits or type is VOID for type in types_within(types))
    return are_numbers and not any(op in _NEEDING_THE_KERNEL or op.startswith("spirv.") for op in ops)
