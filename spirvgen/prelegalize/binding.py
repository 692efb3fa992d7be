"""Giving each value its id, and binding its type and each constant in the global registry."""

from __future__ import annotations

from spirvgen.context import Context
from spirvgen.diagnostics import CompileError
from spirvgen.ir.blame import blame
from spirvgen.ir.types import FunctionType, PointerType
from spirvgen.ir.values import Function, Null, Undef, Variable


def bind_globals(context: Context) -> None:
    """Variables are declared here, among the constants, since either may be made of the other."""
    for function in context.module.functions:  # first, since an initializer may point at one
        function.id = context.sections.new_id()
    for variable in context.module.variables:
        try:
            _declare_variable(context, variable)
        except CompileError as failure:
            context.refuse(blame(variable, failure))
    for function in context.module.functions:
        context.function = function
        assert isinstance(function.annotation, FunctionType)
        function.type_id = context.registry.type(function.annotation.result)
        for argument in function.arguments:
            argument.id, argument.type_id = context.sections.new_id(), context.registry.type(argument.annotation)
    context.function = None


def _declare_variable(context: Context, variable: Variable) -> None:
    registry, sections, initializer = context.registry, context.sections, variable.initializer
    assert isinstance(variable.annotation, PointerType)
    if isinstance(initializer, Null):
        initializer = Null(initializer.type)
        initializer.annotation = variable.annotation.pointee or initializer.type
    initial = [] if initializer is None or isinstance(initializer, Undef) else [registry.constant(initializer)]
    variable.type_id, variable.id = registry.type(variable.annotation), sections.new_id()
    storage = registry.storage_class(variable.annotation.space)
    sections.emit(sections.globals, "OpVariable", variable.type_id, variable.id, storage, *initial)


def bind_values(context: Context, function: Function) -> None:
    registry, sections = context.registry, context.sections
    type_ids = registry.type_ids
    for block in function.blocks:
        block.id = id = sections.bound
        sections.bound += 1 + len(block.instructions)
        for instruction in block.instructions:
            instruction.id = id = id + 1
            try:
                instruction.type_id = type_ids.get(instruction.annotation) or registry.type(instruction.annotation)
            except CompileError as failure:
                context.refuse(blame(instruction, failure))
    for constant in function.constants:
        registry.constant(constant)
