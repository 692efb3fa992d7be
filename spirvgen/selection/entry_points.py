"""What the module says about itself and its kernels."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import leaves
from spirvgen.ir.rewrite import globals_used_by
from spirvgen.ir.types import INPUT, space_of
from spirvgen.ir.values import CONTRACT, Function, Global, Scalar, Value, Variable

_CONTRACTIBLE: Final = frozenset({"fadd", "fsub", "fmul"})


def select_entry_points(context: Context) -> None:
    sections, module = context.sections, context.module
    sections.emit(sections.memory_model, "OpMemoryModel", f"Physical{context.size_type.bits}", "OpenCL")
    _select_source(context)
    kernels = [function for function in module.functions if function.is_kernel]
    if not kernels:
        context.requirements.capability("Linkage")  # the only kind of module that may lack an entry point
    exact = {function for function in module.functions if _forbids_contraction(function)}
    for kernel in kernels:
        context.function = kernel
        reached: list[Value] = postorder([kernel], _globals_used_by)
        variables = [symbol for symbol in reached if isinstance(symbol, Variable)]
        inputs = [variable.id for variable in variables if space_of(variable.type) == INPUT]
        others = [variable.id for variable in variables if space_of(variable.type) != INPUT]
        sections.kernels.append((kernel.id, kernel.name, inputs, others))
        for mode in dict.fromkeys(kernel.modes + [("ContractionOff",)] * (not exact.isdisjoint(reached))):
            sections.emit(sections.execution_modes, "OpExecutionMode", kernel.id, *mode)
    context.function = None


def _globals_used_by(symbol: Value) -> list[Value]:
    if isinstance(symbol, Function):  # tracked already, which saves a sweep for each kernel that reaches it
        return [leaf for leaf in leaves(symbol.constants) if isinstance(leaf, Global)]
    return globals_used_by(symbol)


def _forbids_contraction(function: Function) -> bool:
    """A driver may fuse operations unless the kernel says not to. An import might hold any."""
    return not function.blocks or any(
        instruction.op in _CONTRACTIBLE and not instruction.flags & CONTRACT
        for block in function.blocks
        for instruction in block.instructions
    )


def _select_source(context: Context) -> None:
    metadata, sections = context.module.metadata, context.sections
    stated = [item for node in metadata.named("opencl.ocl.version")[:1] for item in metadata.items(node)]
    numbers = [item.bits for item in stated if isinstance(item, Scalar)]
    file = [sections.source_file] if sections.source_file else []
    if len(numbers) == 2:
        sections.emit(sections.sources, "OpSource", "OpenCL_C", (numbers[0] * 100 + numbers[1]) * 1000, *file)
    elif file:
        sections.emit(sections.sources, "OpSource", "Unknown", 0, *file)
