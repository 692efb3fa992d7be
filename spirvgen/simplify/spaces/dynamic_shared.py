"""Shared memory whose size the launch gives: CUDA's `extern __shared__`.

Every such array starts at the same address, which becomes a trailing `local` argument of each function that needs it.
So does the size, before it, where the code asks for that.
"""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.interfaces import DYNAMIC_SHARED
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.blame import blame
from spirvgen.ir.call_graph import callee_of, callers_in
from spirvgen.ir.cfg import postorder
from spirvgen.ir.rewrite import globals_used_by
from spirvgen.ir.types import I32, LOCAL, Type, pointer_type, space_of
from spirvgen.ir.values import ADDRESS_TAKEN, Argument, Function, Module, Value

_SIZE: Final = "dynamic_shared_size"  # the operation, and the argument


def _may_have_some(job: Job) -> bool:
    variables = job.module.variables
    return job.module.has_flat_pointers or any(space_of(one.type) == LOCAL and not one.initializer for one in variables)


@module_pass("pass-dynamic-shared", when=_may_have_some)
def pass_dynamic_shared_memory(job: Job) -> None:
    module = job.module
    if module.has_flat_pointers and _SIZE in job.census().ops:
        sizes = (one for function in module.functions for one in function.instructions() if one.op == _SIZE)
        _pass_as_argument(module, set(sizes), _SIZE, I32)
    imported = [one for one in module.variables if space_of(one.type) == LOCAL and not one.initializer]
    arrays: set[Value] = {one for one in imported if not module.layout.size(one.value_type)}
    if arrays:
        module.variables = [variable for variable in module.variables if variable not in arrays]
        if any(not arrays.isdisjoint(globals_used_by(variable)) for variable in module.variables):
            raise unsupported("the address of dynamic shared memory in an initializer")
        _pass_as_argument(module, arrays, "dynamic_shared_memory", pointer_type(LOCAL))


def _pass_as_argument(module: Module, values: set[Value], name: str, type: Type) -> None:
    if not values:
        return
    users = [function for function in module.functions if not values.isdisjoint(function.operands())]
    arguments: dict[Function, Argument] = {}
    for function in postorder(users, callers_in(module).__getitem__):
        if ADDRESS_TAKEN in function.attributes:  # a call through a pointer would not pass the argument
            construct = f"a pointer to @{function.name}, which uses dynamic shared memory,"
            raise blame(function, unsupported(construct, "leave out SPV_INTEL_function_pointers"))
        function.arguments.append(arguments.setdefault(function, Argument(type, name, {DYNAMIC_SHARED: ""})))
    for function in module.functions:
        for block in function.blocks:
            block.instructions = [one for one in block.instructions if one not in values]
            for instruction in block.instructions if function in arguments else ():
                operands = instruction.operands
                if not values.isdisjoint(operands):
                    instruction.operands = [arguments[function] if one in values else one for one in operands]
                if instruction.op == "call" and callee_of(instruction) in arguments:
                    instruction.operands.append(arguments[function])
                    instruction.payload = [*instruction.argument_attributes, {}]
