"""On OpenCL a host can reach a module's variables only through kernels. These are the two that we add for it.

docs/reflection.md gives their arguments. Their names carry a mark of the module, so that modules still link.
"""

from __future__ import annotations

from zlib import crc32

from spirvgen.driver.interfaces import HIDDEN
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.expand.constructor_kernels import guard_lifetime_kernels, has_host_business
from spirvgen.expand.traps import report_trap
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32
from spirvgen.ir.kernels import BuiltinVariables
from spirvgen.ir.ops import TRAPS
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.types import GLOBAL, I8, I32, VOID, Type, pointer_type, vector_type
from spirvgen.ir.values import Argument, Block, Function, Instruction, Value, Variable
from spirvgen.reflection import TRAP_KERNEL_PREFIX

_BUFFER = pointer_type(GLOBAL)


@module_pass("connect-host", when=has_host_business)
def connect_host(job: Job) -> None:
    module, host = job.module, job.host
    defined = [*module.definitions(), *(one for one in module.variables if one.initializer and not one.is_internal)]
    mark = f"{crc32(ascii([symbol.name for symbol in defined]).encode()):08x}"
    has_kernels = bool(module.kernels())
    host.variables = {one: host.variables[one] for one in module.variables if one in host.variables and has_kernels}
    guard_lifetime_kernels(job)
    if not job.census().ops.isdisjoint(TRAPS):
        _report_traps(job, mark)
    if host.variables:
        _add_variable_kernel(job, mark)


def _start_kernel(job: Job, purpose: str, name: str, **arguments: Type) -> Builder:
    kernel = Function(name, VOID, [Argument(type, name) for name, type in arguments.items()], "external")
    kernel.convention, kernel.attributes = "spir_kernel", {HIDDEN: purpose}
    job.module.functions.append(kernel)
    b = Builder(kernel)
    b.enter(Block())
    return b


def _report_traps(job: Job, mark: str) -> None:
    if not job.profile.target.has_program_variables:
        message = "the target has no program-scope variables, so a launch can't report a trap or a failed assertion"
        job.warn("trap-unreported", message, "compile for OpenCL 2.0 or later")
        return
    word = Variable(f"trap.{mark}", I32, GLOBAL)
    word.initializer = i32(0)
    job.module.variables.append(word)

    def report(b: Builder, instruction: Instruction) -> None:
        if instruction.op in TRAPS:
            report_trap(job, b, instruction, word)

    job.for_each_function(lambda function: rewrite(function, report))
    b = _start_kernel(job, "traps", TRAP_KERNEL_PREFIX + mark, number=_BUFFER)
    b.store(b.load(I32, word, 4), b.function.arguments[0], 4)
    b.store(i32(0), word, 4)
    b.terminate("ret", [])


def _add_variable_kernel(job: Job, mark: str) -> None:
    """Each work-item copies one byte."""
    size_type = job.module.size_type
    arguments = {"bytes": _BUFFER, "index": I32, "start": size_type, "count": size_type, "writes": I32}
    b = _start_kernel(job, "variables", f"__spirvgen_copy_variable_{mark}", **arguments)
    buffer, index, start, count, writes = b.function.arguments
    ids = BuiltinVariables(job.module).get("GlobalInvocationId", vector_type(size_type, 3))
    at = b.resize(b.member(b.load(ids.value_type, ids, 0), 0), size_type)

    def copy() -> Value:
        variable: Value = buffer
        for number, candidate in enumerate(job.host.variables):
            variable = b.select(b.icmp("eq", index, number), candidate, variable)
        ours, theirs = b.advance(variable, b.add(start, at)), b.advance(buffer, at)
        is_write = b.icmp("ne", writes, 0)
        return b.store(b.load(I8, b.select(is_write, theirs, ours), 1), b.select(is_write, ours, theirs), 1)

    b.when(b.icmp("ult", at, count), copy)
    b.terminate("ret", [])
