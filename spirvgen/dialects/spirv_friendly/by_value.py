"""C++ passes a large value or a class through memory (`byval`, `sret`). An instruction takes and gives the value."""

from __future__ import annotations

from spirvgen.dialects.spirv_friendly.addresses import unwrapped
from spirvgen.driver.job import Job
from spirvgen.ir.builder import Builder
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.types import Type
from spirvgen.ir.values import Argument, Function, Instruction, Value


def pass_by_value(job: Job) -> None:
    module = job.module
    builtins = [one for one in module.functions if not one.blocks and "__spirv_" in one.name[:16]]
    direct = {one: _without_memory(one) for one in builtins if any(map(_in_memory, one.arguments))}
    if not direct:
        return
    module.functions += direct.values()

    def adapt(b: Builder, call: Instruction) -> Value | None:
        callee = call.operands[0] if call.op == "call" else None
        if not isinstance(callee, Function) or callee not in direct:
            return None
        arguments, destination = [], None
        for parameter, argument in zip(callee.arguments, call.operands[1:], strict=False):
            type, align = _in_memory(parameter), int(parameter.attributes.get("align", 1))
            if "sret" in parameter.attributes:
                destination = argument, align
            else:
                arguments.append(b.load(type, argument, align) if type else argument)
        result = b.call(direct[callee], arguments)
        return b.store(result, *destination) if destination else result

    job.for_each_function(lambda function: rewrite(function, adapt))


def _in_memory(parameter: Argument) -> Type | None:
    type: Type | None = parameter.attributes.get("byval") or parameter.attributes.get("sret")
    return unwrapped(type) if type else None


def _without_memory(function: Function) -> Function:
    results = [_in_memory(one) for one in function.arguments if "sret" in one.attributes]
    arguments = [Argument(_in_memory(one) or one.type) for one in function.arguments if "sret" not in one.attributes]
    return Function(function.name, next(filter(None, results), function.result), arguments, function.linkage)
