"""Local memory starts undefined, so each kernel that may see an initialized variable first fills it from a constant."""

from __future__ import annotations

from collections.abc import Sequence

from spirvgen.ir.builder import Builder, copy_bytes
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import i32
from spirvgen.ir.rewrite import globals_used_by
from spirvgen.ir.types import CONSTANT, VOID
from spirvgen.ir.values import Function, Module, Undef, Value, Variable
from spirvgen.spirv import grammar


def initialize_in_kernels(module: Module, kernels: Sequence[Function], variables: Sequence[Variable]) -> None:
    reached: dict[Value, list[Value]] = {kernel: postorder([kernel], globals_used_by) for kernel in kernels}
    images: dict[Value, Variable] = {}
    for variable in variables:
        image = images[variable] = Variable(f"{variable.name}.initial", variable.value_type, CONSTANT)
        image.initializer, image.is_constant = variable.initializer, True
        variable.initializer, variable.is_constant = Undef(variable.value_type), False
        module.variables.append(image)
    for kernel in kernels:
        b = Builder(kernel)
        for symbol in filter(images.__contains__, reached[kernel]):  # every work-item writes the same bytes
            copy_bytes(b, symbol, images[symbol], module.layout.size(images[symbol].value_type))
        if b.block.instructions:
            scope = i32(grammar.mask_of("Scope", "Workgroup"))
            semantics = i32(grammar.mask_of("MemorySemantics", "SequentiallyConsistent", "WorkgroupMemory"))
            b.op("spirv.ControlBarrier", VOID, scope, scope, semantics)
            kernel.blocks[0].instructions[:0] = b.block.instructions
