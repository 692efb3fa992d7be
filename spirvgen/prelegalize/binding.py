"""Giving each value its id, and binding its type and each constant in the global registry."""

from __future__ import annotations

from spirvgen.diagnostics import CompileError
from spirvgen.driver.job import Job
from spirvgen.driver.passes import function_pass, module_pass
from spirvgen.ir.blame import blame
from spirvgen.ir.types import FunctionType, PointerType
from spirvgen.ir.values import Function, Null, Undef, Variable


@module_pass("bind-globals")
def bind_globals(job: Job) -> None:
    """Variables are declared here, among the constants, since either may be made of the other."""
    registry, sections = job.emission.registry, job.emission.sections
    for function in job.module.functions:  # first, since an initializer may point at one
        function.id = sections.new_id()
    for variable in job.module.variables:
        try:
            _declare_variable(job, variable)
        except CompileError as failure:
            job.refuse(blame(variable, failure))
    for function in job.module.functions:
        job.function = function
        assert isinstance(function.annotation, FunctionType)
        function.type_id = registry.type(function.annotation.result)
        for argument in function.arguments:
            argument.id, argument.type_id = sections.new_id(), registry.type(argument.annotation)
    job.function = None


def _declare_variable(job: Job, variable: Variable) -> None:
    registry, sections, initializer = job.emission.registry, job.emission.sections, variable.initializer
    assert isinstance(variable.annotation, PointerType)
    if isinstance(initializer, Null):
        initializer = Null(initializer.type)
        initializer.annotation = variable.annotation.pointee or initializer.type
    initial = [] if initializer is None or isinstance(initializer, Undef) else [registry.constant(initializer)]
    variable.type_id, variable.id = registry.type(variable.annotation), sections.new_id()
    storage = registry.storage_class(variable.annotation.space)
    sections.emit(sections.globals, "OpVariable", variable.type_id, variable.id, storage, *initial)


@function_pass("bind-values")
def bind_values(job: Job, function: Function) -> None:
    registry, sections = job.emission.registry, job.emission.sections
    type_ids = registry.type_ids
    for block in function.blocks:
        block.id = id = sections.bound
        sections.bound += 1 + len(block.instructions)
        for instruction in block.instructions:
            instruction.id = id = id + 1
            try:
                instruction.type_id = type_ids.get(instruction.annotation) or registry.type(instruction.annotation)
            except CompileError as failure:
                job.refuse(blame(instruction, failure))
    for constant in function.constants:
        registry.constant(constant)
