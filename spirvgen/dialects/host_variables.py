"""Choosing the variables that the host can read and write."""

from __future__ import annotations

from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.constants import known_bits
from spirvgen.ir.retype import map_address_spaces
from spirvgen.ir.types import CONSTANT, GENERIC, GLOBAL, PRIVATE, TargetType, space_of, types_within
from spirvgen.ir.values import Null, Undef, Variable


def _has_visible_variables(job: Job) -> bool:
    return any(one.is_host_set or not (one.is_internal or one.is_constant) for one in job.module.variables)


@module_pass("expose-variables", when=_has_visible_variables)
def expose_variables(job: Job) -> None:
    """They are those that CUDA and HIP leave to the host, and those that another module could write."""
    module = job.module
    variables = [one for one in module.variables if _is_for_the_host(job, one)]
    if not job.profile.target.has_program_variables:
        _warn_of_blank_constants(job, variables)
        return
    for variable in variables:
        job.host.variables[variable] = variable.value_type
        if variable.is_constant:
            job.host.constants.add(variable)
        variable.is_constant = False
    if any(space_of(one.type) == CONSTANT for one in variables):  # where nothing can write
        map_address_spaces(module, {CONSTANT: GLOBAL})


def _is_for_the_host(job: Job, variable: Variable) -> bool:
    space, type = space_of(variable.type), variable.value_type
    is_open = not (variable.is_internal or variable.is_constant or space == CONSTANT)
    return (
        (variable.is_host_set or is_open)
        and variable.initializer is not None
        and space in (GLOBAL, CONSTANT, GENERIC, PRIVATE)
        and not variable.name.startswith("llvm.")
        and not any(isinstance(one, TargetType) for one in types_within([type]))
        and job.module.layout.size(type) > 0
    )


def _warn_of_blank_constants(job: Job, variables: list[Variable]) -> None:
    for variable in variables:
        start = variable.initializer
        if variable.is_constant and start and (isinstance(start, (Null, Undef)) or known_bits(start) == 0):
            message = f"@{variable.name} holds zeros, since no host can fill it without program-scope variables"
            job.warn("host-initialized", message, "pass it as a kernel argument")
