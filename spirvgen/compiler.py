"""`compile`, and what it returns."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import SupportsIndex, cast

from spirvgen.diagnostics import CompileError, Diagnostic, did_you_mean, usage_error
from spirvgen.driver.job import MATRIX_LAYOUTS, REMARK_KINDS, Job, Options
from spirvgen.frontend.llvm.inputs import source_name
from spirvgen.frontend.llvm.isolation import WORKER
from spirvgen.reflection import Kernel, Reflection
from spirvgen.spirv import validator
from spirvgen.target import Target


@dataclass(frozen=True)
class Result:
    """A compiled module."""

    binary: bytes = field(repr=False)
    reflection: Reflection
    warnings: tuple[Diagnostic, ...]
    remarks: tuple[Diagnostic, ...]
    timings: Mapping[str, float] = field(repr=False, compare=False)  # seconds, by pass

    @property
    def kernels(self) -> Mapping[str, Kernel]:
        return self.reflection.kernels

    def disassemble(self) -> str:
        """The module as assembly that `spirv-as` reads."""
        from spirvgen.spirv.disassembler import disassemble

        return disassemble(self.binary)


def compile(
    source: object,
    target: Target | str = "opencl",
    *,
    entries: Iterable[str] = (),
    link: Iterable[object] = (),
    no_imports: bool = False,
    opt_level: int = 0,
    validate: bool = False,
    strip: bool = False,
    workgroup_size: int | Sequence[int] | None = None,
    narrow_doubles: bool = False,
    matrix_default_layout: str = "column-major",
    matrix_allow_contract: bool = False,
    fuse_matrix_tile_size: int | None = None,
    verify_matrix_attribute: bool = False,
    remarks: Iterable[str] = (),
    isolate: bool = True,
    verify_each: bool = False,
    print_after: Iterable[str] = (),
) -> Result:
    """Compile LLVM IR to a SPIR-V module, or raise a `CompileError`.

    source: IR text (`str`), text or bitcode (`bytes`), a path (`os.PathLike`) or an llvmlite module; left untouched.
    entries: the functions to make kernels of; by default, those that the module marks.
    link: libraries, each given as `source` is, from which to take the definitions that the module uses.
    no_imports: refuse a module that leaves a function or a variable undefined.
    opt_level: 1 to 3 runs LLVM's optimizer first.
    validate: run `spirv-val` on the module, and for WebGPU check its rules too.
    strip: leave names out.
    workgroup_size: that of the kernels whose IR fixes none. Only on WebGPU may a launch have another.
    narrow_doubles: do arithmetic on doubles in single precision.
    matrix_default_layout: whether a matrix is held as columns ("column-major") or as rows ("row-major").
    matrix_allow_contract: let matrix products use fused multiply-add without the `contract` flag.
    fuse_matrix_tile_size: the edge of a tile in a fused load, multiply and store.
    verify_matrix_attribute: refuse matrix intrinsics in a function without "may-contain-matrix-intrinsics".
    remarks: what to report in `Result.remarks`: "matrix", "simt".
    isolate: run LLVM in a worker process, where it can't abort this one.
    verify_each: check the IR after each pass.
    print_after: the passes, or "all", after which to print the IR to stderr.
    """
    options = Options(
        opt_level=opt_level,
        strip=bool(strip),
        isolate=bool(isolate),
        validate=bool(validate),
        verify_each=bool(verify_each),
        print_after=_names(print_after),
        link=_sources(link),
        no_imports=bool(no_imports),
        entries=_names(entries),
        matrix_default_layout=matrix_default_layout,
        matrix_allow_contract=bool(matrix_allow_contract),
        fuse_matrix_tile_size=fuse_matrix_tile_size,
        verify_matrix_attribute=bool(verify_matrix_attribute),
        remarks=_names(remarks),
        workgroup_size=None if workgroup_size is None else _workgroup_size(workgroup_size),
        narrow_doubles=bool(narrow_doubles),
    )
    if isolate:
        WORKER.start()
    check_options(options)
    from spirvgen.driver.pipeline import start_job  # the stages are best loaded while the worker loads LLVM

    target = target if isinstance(target, Target) else _plain_target(str(target))
    job = start_job(source, target, options)
    try:
        return _compile(job)
    finally:
        job.release()


@lru_cache(maxsize=16)
def _plain_target(environment: str) -> Target:
    return Target(environment)


def _compile(job: Job) -> Result:
    from spirvgen.driver.pipeline import run_passes

    try:
        run_passes(job)
        if job.options.validate:
            validator.validate(job.emission.binary, job.profile.target.environment, job.requirements.version)
    except CompileError as failure:
        errors = failure.diagnostics
        failure.args = tuple(sorted(_located(job, errors), key=lambda one: (one.file or "", one.line or 0)))
        raise
    warnings, remarks = _located(job, job.diagnostics.warnings), _located(job, job.diagnostics.remarks)
    return Result(job.emission.binary, job.emission.reflection, warnings, remarks, job.timings)


def _located(job: Job, diagnostics: Sequence[Diagnostic]) -> tuple[Diagnostic, ...]:
    if diagnostics and job.input.printed_text:
        from spirvgen.frontend.llvm.places import Places

        metadata = job.module.metadata if hasattr(job, "module") else None
        places = Places(job.input.given_text, job.input.printed_text, metadata, job.options.opt_level > 0)
        diagnostics = [places.locate(one) for one in diagnostics]
    return tuple(one.at(file=source_name(job.input.source)) for one in diagnostics)


def _sources(given: object) -> tuple[object, ...]:
    is_many = isinstance(given, Iterable) and not isinstance(given, (str, bytes, bytearray, memoryview))
    return tuple(cast(Iterable[object], given)) if is_many else (given,)


def _names(given: Iterable[str]) -> tuple[str, ...]:
    names = _sources(given)
    if not all(isinstance(name, str) for name in names):
        raise usage_error(f"{given!r} is neither a name nor a list of names")
    return tuple(dict.fromkeys(map(str, names)))


def _workgroup_size(given: object) -> tuple[int, ...]:
    sizes = [operator.index(one) if isinstance(one, SupportsIndex) else 0 for one in _sources(given)]
    if not 1 <= len(sizes) <= 3 or min(sizes) < 1:
        raise usage_error(f"the workgroup size is {given!r}, not one to three positive integers")
    if math.prod(sizes) >> 31:
        raise usage_error(f"the workgroup size {given!r} has 2^31 work-items or more")
    return (*sizes, 1, 1)[:3]


def check_options(options: Options) -> None:
    if not isinstance(options.opt_level, int) or options.opt_level not in range(4):
        raise usage_error(f"the optimization level is {options.opt_level!r}, not 0, 1, 2 or 3")
    tile = options.fuse_matrix_tile_size
    if tile is not None and (not isinstance(tile, int) or tile < 1):
        raise usage_error(f"the matrix tile size is {tile!r}, not a positive integer")
    if options.print_after:
        from spirvgen.driver.pipeline import pass_names

        _check_names("pass", options.print_after, ["all", *pass_names()])
    _check_names("matrix layout", [options.matrix_default_layout], list(MATRIX_LAYOUTS))
    _check_names("kind of remark", options.remarks, list(REMARK_KINDS))


def _check_names(what: str, names: Iterable[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            fix = did_you_mean(str(name), known) or f"use one of {', '.join(known)}"
            raise usage_error(f"no {what} is called {name!r}", fix)
