"""OpenCL's two stages, which stand on either side of `expand`, and its rules for `expand`."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import Stage, module_pass
from spirvgen.expand import rules
from spirvgen.ir.types import GLOBAL, space_of
from spirvgen.opencl import orders, scaling
from spirvgen.opencl.flow import forward_cases, make_reducible
from spirvgen.opencl.host import connect_host

RULES: Final = rules.preferring(rules.RULES, orders.RULES, scaling.RULES)


def _has_homeless_variables(job: Job) -> bool:
    lacks_them = not job.profile.target.has_program_variables
    return lacks_them and any(space_of(one.type) == GLOBAL for one in job.module.variables)


@module_pass("move-variables", when=_has_homeless_variables)
def move_variables(job: Job) -> None:
    from spirvgen.opencl.variables import move_to_constant_memory  # few targets need it

    move_to_constant_memory(job)


HOST: Final = Stage("host", [connect_host])
OPENCL: Final = Stage("opencl", [move_variables, make_reducible, forward_cases])
