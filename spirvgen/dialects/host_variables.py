"""Choosing the variables that the host can read and write."""

from __future__ import annotations

from spirvgen.context import Context
from spirvgen.ir.constants import known_bits
from spirvgen.ir.retype import map_address_spaces
from spirvgen.ir.types import CONSTANT, GENERIC, GLOBAL, PRIVATE, TargetType, space_of, types_within
from spirvgen.ir.values import Null, Undef, Variable


def expose_variables(context: Context) -> None:
    """They are those that CUDA and HIP leave to the host, and those that another module could write."""
    module = context.module
    variables = [one for one in module.variables if _is_for_the_host(context, one)]
    if not context.target.has_program_variables:
        _warn_of_blank_constants(context, variables)
        return
    for variable in variables:
        context.host.variables[variable] = variable.value_type
        if variable.is_constant:
            context.host.constants.add(variable)
        variable.is_constant = False
    if any(space_of(one.type) == CONSTANT for one in variables):  # where nothing can write
        map_address_spaces(module, {CONSTANT: GLOBAL})


def _is_for_the_host(context: Context, variable: Variable) -> bool:
    space, type = space_of(variable.type), variable.value_type
    is_open = not (variable.is_internal or variable.is_constant or space == CONSTANT)
    return (
        (variable.is_host_set or is_open)
        and variable.initializer is not None
        and space in (GLOBAL, CONSTANT, GENERIC, PRIVATE)
        and not variable.name.startswith("llvm.")
        and not any(isinstance(one, TargetType) for one in types_within([type]))
        and context.module.layout.size(type) > 0
    )


def _warn_of_blank_constants(context: Context, variables: list[Variable]) -> None:
    for variable in variables:
        start = variable.initializer
        if variable.is_constant and start and (isinstance(start, (Null, Undef)) or known_bits(start) == 0):
            message = f"@{variable.name} holds zeros, since no host can fill it without program-scope variables"
            context.warn("host-initialized", message, "pass it as a kernel argument")
