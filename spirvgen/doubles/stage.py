"""The two stages, which stand before and after `expand`. Their code is loaded only for a module that needs it."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import Stage, module_pass
from spirvgen.ir.types import DOUBLE, Type, types_within


def _has_doubles(job: Job) -> bool:
    module, census = job.module, job.census()
    types = [*census.types, *(one.type for one in census.constants), *(one.value_type for one in module.variables)]
    for function in module.functions:
        types.append(function.result)
        for argument in function.arguments:
            types += [argument.type, *(one for one in argument.attributes.values() if isinstance(one, Type))]
    for instruction in (one for function in module.functions for one in function.instructions()):
        types += instruction.pointees.values()
    return any(type.scalar is DOUBLE for type in types_within(list(set(types))))


@module_pass("narrow-doubles", when=lambda job: job.options.narrow_doubles)
def narrow_doubles(job: Job) -> None:
    from spirvgen.doubles.narrowing import narrow

    job.for_each_function(narrow)


@module_pass(
    "soften-doubles", when=lambda job: not job.requirements.allows("Capability", "Float64") and _has_doubles(job)
)
def soften_doubles(job: Job) -> None:
    from spirvgen.doubles.software import soften

    soften(job)


NARROW_DOUBLES: Final = Stage("narrowing", [narrow_doubles])
SOFT_DOUBLES: Final = Stage("doubles", [soften_doubles])
