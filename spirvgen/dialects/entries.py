"""`--entry`: the named functions become the kernels, and only what they reach stays."""

from __future__ import annotations

from spirvgen.diagnostics import CompileError, Diagnostic, did_you_mean, unsupported
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.builder import Builder
from spirvgen.ir.cleanup import keep_reached
from spirvgen.ir.rewrite import globals_used_by
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Argument, Block, Function, Value


@module_pass("choose-entries", when=lambda job: bool(job.options.entries))
def choose_entries(job: Job) -> None:
    module, names = job.module, dict.fromkeys(job.options.entries)
    defined = {function.name: function for function in module.definitions()}
    errors = [_unknown(name, list(defined)) for name in names if name not in defined]
    if errors:
        raise CompileError(*errors)
    for function in defined.values():
        function.linkage = "internal"
        if function.name not in names and function.convention.endswith("_kernel"):
            function.convention = ""
    roots: list[Value] = [_make_kernel(job, defined[name]) for name in names]
    roots += [variable for variable in module.variables if variable.name in ("llvm.global_ctors", "llvm.global_dtors")]
    roots += [variable for variable in module.variables if variable.is_host_set and not globals_used_by(variable)]
    keep_reached(module, roots)
    for alias in module.aliases:
        alias.linkage = "internal"


def _unknown(name: str, defined: list[str]) -> Diagnostic:
    mangled = next((one for one in defined if one.startswith("_Z") and f"{len(name)}{name}" in one), None)
    fix = f"did you mean {mangled}?" if mangled else did_you_mean(name, defined)
    listed = ", ".join(defined[:8] + ["..."] * (len(defined) > 8)) or "none"
    return Diagnostic("entry", f"the module defines no function @{name}", fix or f"it defines {listed}")


def _make_kernel(job: Job, function: Function) -> Function:
    if function.variadic:
        raise unsupported(f"the variadic function @{function.name} as a kernel")
    if function.result is not VOID or any("sret" in argument.attributes for argument in function.arguments):
        function = _wrap(job, function)
    function.linkage = "external"
    if not function.convention.endswith("_kernel"):  # else it tells which front end this is
        function.convention = "spir_kernel"
    return function


def _wrap(job: Job, function: Function) -> Function:
    """A kernel returns nothing. A result that goes through a pointer is a buffer like any other."""
    if function.result is not VOID:
        message = f"@{function.name} returns {function.result}, which is lost when it runs as a kernel"
        job.warn("entry-result", message, "store the result through a pointer argument")
    arguments = [
        Argument(one.type, one.name, {key: x for key, x in one.attributes.items() if key != "sret"})
        for one in function.arguments
    ]
    kernel = Function(function.name, VOID, arguments)
    function.name += ".body"
    b = Builder(kernel)
    b.enter(Block())
    b.call(function, arguments)
    b.terminate("ret", [])
    job.module.functions.append(kernel)
    return kernel
