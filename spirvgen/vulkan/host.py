"""Giving each kernel the hidden addresses through which it reports to the host, and reads what the host has set.

A host may pass zero for both. Nothing is reported then, and a variable that kernels only read has its initializer.
"""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.expand.lifetimes import guard_lifetime_kernels
from spirvgen.host_interface import HIDDEN
from spirvgen.ir.cfg import postorder
from spirvgen.ir.cleanup import keep_reached
from spirvgen.ir.rewrite import Rewriter, globals_used_by
from spirvgen.ir.types import GLOBAL, I64, Type, pointer_type
from spirvgen.ir.values import Argument, Function, Instruction, Value, Variable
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
    defaults = {one: _default(one) for one in settable if one in host.only_read}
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
    def __init__(self, kernel: Function, defaults: dict[Variable, Variable]) -> None:
        super().__init__(kernel)
        self.defaults = defaults

    def begin(self) -> None:
        has_globals = self.icmp("ne", _add_parameter(self.function, "globals", I64), 0)
        self.replaced.update({one: self.select(has_globals, one, other) for one, other in self.defaults.items()})
