"""Giving each kernel the hidden arguments through which it reports to the host, and reads what the host has set.

A host may know of neither. Nothing is reported then, and a variable that kernels only read has its initializer.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from spirvgen.context import Context
from spirvgen.expand.lifetimes import guard_lifetime_kernels
from spirvgen.host_interface import HIDDEN
from spirvgen.ir.cfg import postorder
from spirvgen.ir.cleanup import keep_reached
from spirvgen.ir.rewrite import Rewriter, globals_used_by
from spirvgen.ir.types import GLOBAL, I64, Type, pointer_type
from spirvgen.ir.values import Argument, Block, Function, Instruction, Value, Variable
from spirvgen.shader_interface import HAS_GLOBALS
from spirvgen.vulkan.reports import REPORTING, report

_DERIVING: Final = ("getelementptr", "addrspacecast", "phi", "select")
_READING: Final = {("load", 0), ("llvm.memcpy", 1), ("llvm.memmove", 1), ("icmp", 0), ("icmp", 1)}  # by operand


def connect_host(context: Context) -> None:
    module, host = context.module, context.host
    guard_lifetime_kernels(context)
    kernels = [function for function in module.functions if function.is_kernel]
    for kernel in kernels:
        context.function = kernel
        if any(instruction.op in REPORTING for instruction in kernel.instructions()):
            report(context, kernel, _add_parameter(kernel, "reports", pointer_type(GLOBAL)))
    context.function = None
    # The host may set a variable that no kernel uses.
    present = set(module.variables)
    module.variables += [one for one in host.variables if one not in present and not globals_used_by(one)]
    settable = [one for one in module.variables if one.is_host_set and one in host.variables]
    written = _maybe_written(kernels) if settable else set()
    host.only_read = {one for one in settable if one in host.only_read or one not in written}
    host.dispensable |= host.only_read
    defaults: dict[Value, Variable] = {one: _default(one) for one in settable if one in host.only_read}
    module.variables += defaults.values()
    for kernel in kernels:
        if used := {one: defaults[one] for one in kernel.constant_operands() if one in defaults}:
            _Defaulting(kernel, used).run()
    keep_reached(module, [*settable, *kernels])  # which drops the formats


def _add_parameter(kernel: Function, name: str, type: Type) -> Argument:
    kernel.arguments.append(Argument(type, name, {HIDDEN: name}))
    return kernel.arguments[-1]


def _maybe_written(kernels: list[Function]) -> set[Value]:
    """What reaches any use but a read."""

    def sources(pointer: Value) -> list[Value]:
        return pointer.operands if isinstance(pointer, Instruction) and pointer.op in _DERIVING else []

    uses = (one for kernel in kernels for one in kernel.instructions() if one.op not in _DERIVING)
    others = [operand for one in uses for at, operand in enumerate(one.operands) if (one.op, at) not in _READING]
    return set(postorder(others, sources))


def _default(variable: Variable) -> Variable:
    default = Variable(f"{variable.name}.default", variable.value_type, GLOBAL)
    default.initializer, default.align, default.is_constant = variable.initializer, variable.align, True
    return default


class _Defaulting(Rewriter):
    """Gives each pointer into such a variable a twin into its default, and makes each read choose between them.

    The choice is a specialization constant, so a driver keeps just one of the two.
    """

    def __init__(self, kernel: Function, defaults: Mapping[Value, Value]) -> None:
        super().__init__(kernel)
        self.twins = dict(defaults)
        self.has_globals = _add_parameter(kernel, HAS_GLOBALS, I64)
        derived: dict[Value, list[Value]] = {}
        for instruction in kernel.instructions():
            for operand in instruction.operands if instruction.op in _DERIVING else ():
                derived.setdefault(operand, []).append(instruction)
        for pointer in postorder(defaults, lambda one: derived.get(one, ())):
            if isinstance(pointer, Instruction):
                self.twins[pointer] = pointer.copy(pointer.type, [])

    def visit(self, instruction: Instruction) -> Value:
        twin, places = self.twins.get(instruction), [at for at, x in enumerate(instruction.operands) if x in self.twins]
        if isinstance(twin, Instruction):
            twin.operands = [self.twins.get(one, one) for one in instruction.operands]
            self.emit(twin)
        elif places and instruction.op != "icmp" and all((instruction.op, at) in _READING for at in places):
            return self._read(instruction)
        elif places:
            instruction.operands = [
                self.select(self._is_set(), one, self.twins[one]) if one in self.twins else one
                for one in instruction.operands
            ]
        return self.emit(instruction)

    def finish_phi(self, phi: Instruction) -> None:
        super().finish_phi(phi)
        if isinstance(twin := self.twins.get(phi), Instruction):
            twin.operands, twin.blocks = [self.twins.get(one, one) for one in phi.operands], list(phi.blocks)

    def _is_set(self) -> Value:
        return self.icmp("ne", self.has_globals, 0)

    def _read(self, read: Instruction) -> Value:
        arms, join, arrivals = (Block(), Block()), Block(), []
        self.branch(self._is_set(), *arms)
        for arm, operands in zip(arms, (read.operands, [self.twins.get(x, x) for x in read.operands]), strict=True):
            self.enter(arm)
            arrivals.append((self.emit(read.copy(read.type, operands)), self.jump(join)))
        return self.merge(join, arrivals)
