"""`compile`, and what it returns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from spirvgen.context import Context, Options
from spirvgen.diagnostics import CompileError, Diagnostic, did_you_mean, usage_error
from spirvgen.frontend.source import source_name
from spirvgen.pipeline import PASSES, run_passes
from spirvgen.reflection import Kernel, reflect_kernels
from spirvgen.spirv import validator
from spirvgen.spirv.disassembler import disassemble
from spirvgen.target import Target


@dataclass(frozen=True)
class Result:
    binary: bytes = field(repr=False)
    kernels: Mapping[str, Kernel]
    warnings: tuple[Diagnostic, ...]
    timings: Mapping[str, float] = field(repr=False, compare=False)  # seconds, by pass

    def disassemble(self) -> str:
        """The module as assembly that `spirv-as` reads."""
        return disassemble(self.binary)


def compile(
    source: object,
    target: Target | str = "opencl",
    *,
    opt_level: int = 0,
    validate: bool = False,
    strip: bool = False,
    isolate: bool = True,
    verify_each: bool = False,
    print_after: Iterable[str] = (),
) -> Result:
    """Compile LLVM IR to a SPIR-V module, or raise a `CompileError`.

    source: IR text (`str`), text or bitcode (`bytes`), a path (`os.PathLike`) or an llvmlite module; left untouched.
    opt_level: 1 to 3 runs LLVM's optimizer first.
    validate: run `spirv-val` on the module.
    strip: leave names out.
    isolate: run LLVM in a worker process, where it can't abort this one.
    verify_each: check the IR after each pass.
    print_after: the passes, or "all", after which to print the IR to stderr.
    """
    passes = (print_after,) if isinstance(print_after, str) else tuple(print_after)
    options = Options(opt_level, strip, isolate, verify_each, passes)
    check_options(options)
    context = Context(source, target if isinstance(target, Target) else Target(target), options)
    name = source_name(source)
    try:
        run_passes(context)
        if validate:
            validator.validate(context.binary, context.target.environment, context.requirements.version)
    except CompileError as failure:
        failure.locate(file=name)
        raise
    warnings = tuple(warning.at(file=name) for warning in context.warnings)
    return Result(context.binary, reflect_kernels(context), warnings, context.timings)


def check_options(options: Options) -> None:
    if options.opt_level not in range(4):
        raise usage_error(f"the optimization level is {options.opt_level!r}, not 0, 1, 2 or 3")
    known = ["all", *(step.name for step in PASSES)]
    for name in options.print_after:
        if name not in known:
            raise usage_error(
                f"no pass is called {name!r}", did_you_mean(name, known) or f"use one of {', '.join(known)}"
            )
