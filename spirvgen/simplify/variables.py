"""Turning what allocas can be into SSA values."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.promotion import promote_allocas
from spirvgen.ir.values import Function
from spirvgen.simplify.splitting import split_allocas

_MOST_ROUNDS: Final = 8  # each frees one more level of variables that point at variables


def promote_variables(job: Job, function: Function) -> None:
    for _ in range(_MOST_ROUNDS):
        has_split = split_allocas(job.module.layout, function)
        promote_allocas(function)
        remove_dead_code(function)
        if not has_split:
            break
