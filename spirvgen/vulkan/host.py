"""Giving each kernel the hidden arguments through which it reports to the host, and reads what the host has set.

A host may know of neither. Nothing is reported then, and a variable that kernels only read has its initializer.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Final

from spirvgen.driver.interfaces import HAS_GLOBALS, HIDDEN
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.expand.constructor_kernels import guard_lifetime_kernels, has_host_business
from spirvgen.ir.cfg import postorder
from spirvgen.ir.cleanup import keep_reached
from spirvgen.ir.constants import zero
from spirvgen.ir.kernels import fixed_size
from spirvgen.ir.ops import DERIVES_POINTER, PASSES_POINTER
from spirvgen.ir.rewrite import Rewriter, globals_used_by
from spirvgen.ir.types import GLOBAL, I64, Type, pointer_type
from spirvgen.ir.values import Argument, Block, Function, Instruction, Null, Undef, Value, Variable
from spirvgen.vulkan.reports import REPORTING, report

_LARGEST_DEFAULT: Final = 8192  # bytes. Lavapipe takes minutes over a large constant, even where it is dead.
_READING: Final = {("load", 0), ("llvm.memcpy", 1), ("llvm.memmove", 1), ("icmp", 0), ("icmp", 1)}  # by operand


@module_pass("connect-host", when=has_host_business)
def connect_host(job: Job) -> None:
    module, host = job.module, job.host
    guarded, kernels = guard_lifetime_kernels(job), module.kernels()
    if any(fixed_size(one.modes) for one in kernels):  # Vulkan 1.2 can't mix fixed sizes with free ones
        for kernel in guarded:
            kernel.modes += [("LocalSize", 1, 1, 1)] * (not fixed_size(kernel.modes))
    for kernel in kernels:
        job.function = kernel
        if any(instruction.op in REPORTING for instruction in kernel.instructions()):
            report(job, kernel, _add_parameter(kernel, "reports", pointer_type(GLOBAL)))
    job.function = None
    # The host may set a variable that no kernel uses.
    present = set(module.variables)
    module.variables += [one for one in host.variables if one not in present and not globals_used_by(one)]
    settable = [one for one in module.variables if one.is_host_set and one in host.variables]
    if settable and not job.profile.binds_buffers:  # what a kernel binds, its host can't leave out
        _add_defaults(job, kernels, settable)
    keep_reached(module, [*settable, *kernels])  # which drops the formats


def _add_defaults(job: Job, kernels: list[Function], settable: list[Variable]) -> None:
    """A variable that is only read gets a constant to stand in for it, unless that would be large."""
    instructions = [one for kernel in kernels for one in kernel.instructions()]
    written = _reaching_other_uses(instructions, PASSES_POINTER, _READING)
    not_just_loaded = _reaching_other_uses(instructions, DERIVES_POINTER, {("load", 0)})
    defaults: dict[Value, Value] = {}
    pointed_at = {one for variable in job.module.variables for one in globals_used_by(variable)}
    written, not_just_loaded = written | pointed_at, not_just_loaded | pointed_at
    for variable in settable:
        is_small = job.module.layout.size(variable.value_type) <= _LARGEST_DEFAULT
        if isinstance(variable.initializer, (Null, Undef)) and variable not in not_just_loaded:
            defaults[variable] = Null(variable.type)
        elif is_small and (variable in job.host.constants or variable not in written):
            defaults[variable] = default = Variable(f"{variable.name}.default", variable.value_type, GLOBAL)
            default.initializer, default.align, default.is_constant = variable.initializer, variable.align, True
            job.module.variables.append(default)
    job.host.dispensable.update(defaults)
    for kernel in kernels:
        if used := {one: defaults[one] for one in kernel.constant_operands() if one in defaults}:
            _Defaulting(kernel, used).run()


def _add_parameter(kernel: Function, name: str, type: Type) -> Argument:
    kernel.arguments.append(Argument(type, name, {HIDDEN: name}))
    return kernel.arguments[-1]


def _reaching_other_uses(
    instructions: list[Instruction], through: Collection[str], harmless: Collection[tuple[str, int]]
) -> set[Value]:
    def sources(pointer: Value) -> list[Value]:
        return pointer.operands if isinstance(pointer, Instruction) and pointer.op in through else []

    uses = (one for one in instructions if one.op not in through)
    others = [operand for one in uses for at, operand in enumerate(one.operands) if (one.op, at) not in harmless]
    return set(postorder(others, sources))


class _Defaulting(Rewriter):
    """Gives each pointer into such a variable a twin into its default, and makes each read choose between them.

    The choice is a specialization constant, so a driver keeps just one of the two. A twin that is null stands for
    a pointer to zeros.
    """

    def __init__(self, kernel: Function, defaults: Mapping[Value, Value]) -> None:
        super().__init__(kernel)
        self.twins = dict(defaults)
        self.has_globals = _add_parameter(kernel, HAS_GLOBALS, I64)
        derived: dict[Value, list[Value]] = {}
        for instruction in kernel.instructions():
            for operand in instruction.operands if instruction.op in PASSES_POINTER else ():
                derived.setdefault(operand, []).append(instruction)
        blank = [one for one in defaults if isinstance(defaults[one], Null)]
        self.twins |= {one: Null(one.type) for one in postorder(blank, lambda one: derived.get(one, ()))}
        for pointer in postorder(defaults, lambda one: derived.get(one, ())):
            if isinstance(pointer, Instruction) and pointer not in self.twins:
                self.twins[pointer] = pointer.copy(pointer.type, [])

    def visit(self, instruction: Instruction) -> Value:
        if twin := self.twins.get(instruction):
            if isinstance(twin, Instruction):
                twin.operands = [self.twins.get(one, one) for one in instruction.operands]
                self.emit(twin)
        elif places := [at for at, one in enumerate(instruction.operands) if one in self.twins]:
            if all((instruction.op, at) in _READING for at in places):
                return self._read(instruction)
            for at in places:
                pointer = instruction.operands[at]
                instruction.operands[at] = self.select(self._is_set(), pointer, self.twins[pointer])
        return self.emit(instruction)

    def finish_phi(self, phi: Instruction) -> None:
        super().finish_phi(phi)
        if isinstance(twin := self.twins.get(phi), Instruction):
            twin.operands, twin.blocks = [self.twins.get(one, one) for one in phi.operands], list(phi.blocks)

    def _is_set(self) -> Value:
        return self.icmp("ne", self.has_globals, 0)

    def _read(self, read: Instruction) -> Value:
        if isinstance(self.twins.get(read.operands[0]), Null):
            return self.when(self._is_set(), lambda: self.emit(read.copy(read.type, read.operands)), zero(read.type))
        arms, join, arrivals = (Block(), Block()), Block(), []
        self.branch(self._is_set(), *arms)
        for arm, operands in zip(arms, (read.operands, [self.twins.get(x, x) for x in read.operands]), strict=True):
            self.enter(arm)
            arrivals.append((self.emit(read.copy(read.type, operands)), self.jump(join)))
        return self.merge(join, arrivals)
