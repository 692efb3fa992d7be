"""The kernels that run a module's constructors and destructors."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.quirks import Quirk
from spirvgen.ir.constants import i32
from spirvgen.ir.ops import TRAPS
from spirvgen.ir.rewrite import Rewriter
from spirvgen.ir.types import GLOBAL, I32
from spirvgen.ir.values import Block, Function, Variable

_INITIALIZER: Final = ("Initializer",)
_FINALIZER: Final = ("Finalizer",)


def has_host_business(job: Job) -> bool:
    modes = {mode[0] for function in job.module.functions for mode in function.modes}
    has_reports = not job.census().ops.isdisjoint([*TRAPS, "ocl.printf"])
    return has_reports or bool(job.host.variables) or not modes.isdisjoint(("Initializer", "Finalizer"))


def guard_lifetime_kernels(job: Job) -> list[Function]:
    """A driver may run such a kernel by itself, and a host can't tell whether it did. So a second run does nothing."""
    host, kernels = job.host, job.module.kernels()
    guarded = [one for one in kernels if (_INITIALIZER in one.modes or _FINALIZER in one.modes) and not one.arguments]
    for kernel in guarded:
        (host.constructors if _INITIALIZER in kernel.modes else host.destructors).append(kernel.name)
        is_ours = kernel.name == "__global_ctors"  # the IR's own mode stays, unless the target is a known device
        if job.avoids(Quirk.INITIALIZER_MODE) and (is_ours or job.profile.target.capabilities is not None):
            kernel.modes = [mode for mode in kernel.modes if mode != _INITIALIZER]
    for kernel in guarded if job.profile.target.has_program_variables else ():
        has_run = Variable(f"{kernel.name}.has_run", I32, GLOBAL)
        has_run.initializer = i32(0)
        job.module.variables.append(has_run)
        _Guarding(kernel, has_run).run()
    return guarded


class _Guarding(Rewriter):
    def __init__(self, kernel: Function, has_run: Variable) -> None:
        super().__init__(kernel)
        self.has_run = has_run

    def begin(self) -> None:
        first, again = Block(), Block()
        self.branch(self.icmp("eq", self.load(I32, self.has_run, 4), 0), first, again)
        self.enter(again)
        self.terminate("ret", [])
        self.enter(first)
        self.store(i32(1), self.has_run, 4)
