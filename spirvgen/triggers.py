"""When a pass may have work to do. Any other time it is skipped, and not even imported.

A trigger errs on the side of running the pass. `tests/test_pipeline.py` checks that what they skip changes nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.context import Context
from spirvgen.ir.call_graph import call_cycles
from spirvgen.ir.ops import MATRIX, SPIRV, SPIRV_ATOMICS, TRAPS
from spirvgen.ir.types import GENERIC, LOCAL, PRIVATE, PointerType, Type, pointer_type, space_of, types_within
from spirvgen.ir.values import Composite, Expression, Function, Global, Undef, Value
from spirvgen.tablegen_data.assertions import ASSERTIONS, STANDARD_ERROR
from spirvgen.tablegen_data.spirv_friendly import EXTRA_SPACES, KERNEL_HINTS

Trigger = Callable[[Context], bool]

_HOMELESS: Final = (pointer_type(PRIVATE), pointer_type(GENERIC))  # for a variable or a kernel's buffer


def holds(*ops: str) -> Trigger:
    return lambda context: not context.summary().ops.isdisjoint(ops)


def debug_info(context: Context) -> bool:
    return "llvm.dbg.cu" in context.module.metadata.texts


def chosen_entries(context: Context) -> bool:
    return bool(context.options.entries)


def host_variables(context: Context) -> bool:
    return any(one.is_host_set or not (one.is_internal or one.is_constant) for one in context.module.variables)


def assertions(context: Context) -> bool:
    return any(one.name in ASSERTIONS or one.name == STANDARD_ERROR for one in context.module.functions)


def host_business(context: Context) -> bool:
    modes = {mode[0] for function in context.module.functions for mode in function.modes}
    has_reports = holds(*TRAPS, "ocl.printf")(context)
    return has_reports or bool(context.host.variables) or not modes.isdisjoint(("Initializer", "Finalizer"))


def stated_modes(context: Context) -> bool:
    kernels = {kind for function in context.module.functions if function.is_kernel for kind in function.attachments}
    return "spirv.ExecutionMode" in context.module.metadata.texts or any(kind in kernels for kind in KERNEL_HINTS)


def friendly_names(context: Context) -> bool:
    return any("__spirv_" in symbol.name for symbol in context.module.symbols())


def decorations(context: Context) -> bool:
    if any(symbol.name.startswith("llvm.") and ".annotation" in symbol.name for symbol in context.module.symbols()):
        return True
    has_bounds = context.requirements.allows("Decoration", "FPMaxErrorDecorationINTEL")
    kinds = context.summary().attachments.union(*[symbol.attachments for symbol in context.module.symbols()])
    return any(kind.startswith("spirv.") for kind in kinds) or (has_bounds and "fpmath" in kinds)


def extra_spaces(context: Context) -> bool:
    module, summary = context.module, context.summary()
    types = summary.types.union([one.type for one in summary.constants], [one.value_type for one in module.variables])
    for function in module.functions:
        types.update([function.type, function.result, *[one.type for one in function.arguments]])
        types.update([x for one in function.arguments for x in one.attributes.values() if isinstance(x, Type)])
    pointers = [type.scalar for type in types_within(list(types)) if isinstance(type.scalar, PointerType)]
    return any(space_of(type) in EXTRA_SPACES for type in pointers)


def matrices(context: Context) -> bool:
    return any(op in MATRIX for op in context.summary().ops)


def special_symbols(context: Context) -> bool:
    module = context.module
    return bool(module.assembly or module.aliases) or any(one.name.startswith("llvm.") for one in module.variables)


def weak_symbols(context: Context) -> bool:
    return any(symbol.linkage == "extern_weak" for symbol in context.module.symbols())


def late_allocas(context: Context) -> bool:
    later = (block for function in context.module.functions for block in function.blocks[1:])
    return "alloca" in context.summary().ops and any(
        one.op == "alloca" for block in later for one in block.instructions
    )


def recursion(context: Context) -> bool:
    return bool(call_cycles(context.summary().calls))


def atomics(context: Context) -> bool:
    return any(op in SPIRV_ATOMICS or op == "spirv.MemoryBarrier" for op in context.summary().ops)


def called_kernels(context: Context) -> bool:
    return any(isinstance(symbol, Function) and symbol.is_kernel for symbol in context.summary().used_globals())


def indirection(context: Context) -> bool:
    summary = context.summary()
    return summary.has_other_calls or any(isinstance(one, Function) for one in summary.constants)


def misplaced_memory(context: Context) -> bool:
    module = context.module
    arguments = [one for function in module.functions if function.is_kernel for one in function.arguments]
    if context.has_flat_pointers or any(one.type in _HOMELESS for one in (*module.variables, *arguments)):
        return True
    if "addrspacecast" in context.summary().ops:
        return True
    if any("byval" in one.attributes and space_of(one.type) != PRIVATE for one in arguments):
        return True
    return any(space_of(one.type) == LOCAL and not isinstance(one.initializer, Undef) for one in module.variables)


def computed_constants(context: Context) -> bool:
    return any(_is_computed(constant) for constant in context.summary().constants)


def _is_computed(constant: Value) -> bool:
    if isinstance(constant, Composite):
        return any(isinstance(member, Global) for member in constant.operands)
    return isinstance(constant, Expression) and constant.op not in SPIRV


def generic_pointers(context: Context) -> bool:
    return context.has_flat_pointers or pointer_type(GENERIC) in context.summary().types


def dynamic_shared_memory(context: Context) -> bool:
    variables = context.module.variables
    return context.has_flat_pointers or any(space_of(one.type) == LOCAL and not one.initializer for one in variables)


def imports(context: Context) -> bool:
    return bool(context.reflection.imports)
