"""Execution modes, from `spirv.ExecutionMode` and from Intel's kernel attributes."""

from __future__ import annotations

from spirvgen.context import Context
from spirvgen.diagnostics import error
from spirvgen.dialects.spirv_friendly.decorations import is_available
from spirvgen.ir.values import Constant, Function, Scalar
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.spirv_friendly import KERNEL_HINTS


def read_modes(context: Context) -> None:
    metadata = context.module.metadata
    for node in metadata.named("spirv.ExecutionMode"):
        kernel, number, *operands = [*metadata.items(node), None, None][: max(2, len(metadata.items(node)))]
        if not isinstance(kernel, Function) or not kernel.is_kernel:
            continue  # as after an optimizer has removed it
        if not (isinstance(number, Scalar) and all(isinstance(operand, Constant) for operand in operands)):
            raise error("operands", "an entry of !spirv.ExecutionMode must be a kernel, a mode's number and constants")
        if is_available(context, "ExecutionMode", number.bits):
            entry = grammar.get("ExecutionMode", number.bits)
            literals = [
                one.bits if isinstance(one, Scalar) and "IdRef" not in entry.operands else one for one in operands
            ]
            kernel.modes.append((entry.name, *literals))
    for kernel in context.module.functions:
        for kind, mode in KERNEL_HINTS.items() if kernel.is_kernel else ():
            node = metadata.attached(kernel.source, kind)
            if node and is_available(context, "ExecutionMode", mode):
                numbers = [item.bits for item in metadata.items(node) if isinstance(item, Scalar)]
                kernel.modes.append((mode, *[*numbers, 1, 1][: len(grammar.get("ExecutionMode", mode).operands)]))
