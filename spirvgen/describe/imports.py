"""What to say of the symbols that a module leaves for another to define."""

from __future__ import annotations

from functools import cache, lru_cache

from spirvgen.diagnostics import CompileError, Diagnostic, did_you_mean
from spirvgen.dialects.itanium import demangle
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.blame import quote
from spirvgen.ir.values import Function, Instruction, Value
from spirvgen.tablegen_data.opencl_builtins import MANGLED_ROWS, PLAIN_ROWS


@module_pass("check-imports", when=lambda job: bool(job.emission.reflection.imports))
def check_imports(job: Job) -> None:
    """An import that looks like a builtin is a warning; with `no_imports`, every import is an error."""
    found = []
    for name in job.emission.reflection.imports:
        signature = demangle(name)
        plain = signature.name if signature else name
        advice = _advice(plain)
        if advice or job.options.no_imports:
            message = f"{plain} is not defined" + (f" (its symbol is {name})" if plain != name else "")
            found.append((name, message, advice or "define it, or add the library that does with --link"))
    if not found:
        return
    users = _first_users(job)
    severity = "error" if job.options.no_imports else "warning"
    diagnostics = []
    for name, message, fix in found:
        diagnostic = Diagnostic("unresolved-import", message, fix, severity)
        function, user = users.get(name, (None, None))
        if function and user:
            diagnostic = diagnostic.at(function=function.name, instruction=quote(user))
        diagnostics.append(diagnostic)
    if job.options.no_imports:
        raise CompileError(*diagnostics)
    job.diagnostics.warnings += diagnostics


def _first_users(job: Job) -> dict[str, tuple[Function, Instruction]]:
    symbols: set[Value] = set(job.module.symbols())
    return {
        operand.name: (function, instruction)
        for function in reversed(job.module.functions)
        for instruction in reversed(function.instructions())
        for operand in instruction.operands
        if operand in symbols
    }


@lru_cache(maxsize=1024)
def _advice(name: str) -> str | None:
    if name in _builtin_names():
        return f"the builtin {name} exists, but not under this symbol with these types: check its declaration"
    # Any short name is near some builtin's.
    return did_you_mean(name, _builtin_names(), 0.85) if 4 < len(name) < 64 else None


@cache
def _builtin_names() -> list[str]:
    return [name for row in PLAIN_ROWS + MANGLED_ROWS for name in str(row[0]).split() if name.isidentifier()]
