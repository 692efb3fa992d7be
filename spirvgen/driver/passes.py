"""What a pass and a stage are. A stage's folder lists its passes in `stage.py`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial, wraps
from typing import NamedTuple

from spirvgen.driver.job import Job
from spirvgen.ir.values import Function

Work = Callable[[Job], None]
FunctionWork = Callable[[Job, Function], None]
Condition = Callable[[Job], bool]


class Pass(NamedTuple):
    name: str  # as `--print-after` shows it
    work: Work
    ops: Collection[str] = ()  # it is skipped for a module that has none of these
    when: Condition | None = None  # and for one of which this is false
    edits: bool = True  # it may add to what the module holds, which outdates the census; to take away does no harm

    def __call__(self, job: Job) -> None:
        if (not self.ops or not job.census().ops.isdisjoint(self.ops)) and (self.when is None or self.when(job)):
            self.work(job)
            if self.edits:
                job.forget_census()


class Stage(NamedTuple):
    name: str
    passes: Sequence[Pass]
    check: FunctionWork | None = None  # of what holds from its end on, for `--verify-each`


def module_pass(
    name: str, ops: Collection[str] = (), when: Condition | None = None, edits: bool = True
) -> Callable[[Work], Pass]:
    return lambda work: Pass(name, work, ops, when, edits)


def function_pass(
    name: str, ops: Collection[str] = (), when: Condition | None = None
) -> Callable[[FunctionWork], Pass]:
    """It works on each definition in turn."""

    def make(work: FunctionWork) -> Pass:
        return Pass(name, wraps(work)(lambda job: job.for_each_function(partial(work, job))), ops, when)

    return make
