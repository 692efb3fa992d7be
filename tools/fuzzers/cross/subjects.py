"""The inputs that are crossed: files of IR, programs of the corpus, and random programs."""

from __future__ import annotations

import re
import shlex
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from spirvgen import Result, Target
from spirvgen.cli.arguments import compile_keywords, parse_arguments
from spirvgen.target import native_layout
from tools import corpus, file_tests, toolchain
from tools.corpus import runs
from tools.corpus.cases import CASES, Frame
from tools.corpus.runs import Mismatch
from tools.drivers import Driver, Launch
from tools.fuzzers.cross.axes import Combination
from tools.fuzzers.programs import oracle
from tools.fuzzers.programs.program import KERNEL, Module, generate
from tools.fuzzers.programs.verdicts import Fault, difference

Drivers = Callable[[str], Driver]  # by name


@dataclass(frozen=True)
class Subject:
    name: str
    source: Callable[[Combination], bytes]
    keywords: dict[str, Any] = field(default_factory=dict)  # of `compile`
    drivers: Callable[[str], object] = lambda name: False  # whether this one is to run it
    run: Callable[[Result, Driver], None] | None = None  # raises a `Mismatch` or a `DriverError`


def variants(text: bytes, own: Target) -> Callable[[Combination], bytes]:
    """`text` with and without debug info. One of the two is `text` itself, and so are both if opt can't read it."""
    has_debug_info = b"!llvm.dbg.cu" in text

    @cache
    def other(pointer_bits: int) -> bytes:
        command = [toolchain.find("opt-22"), "-S", "-disable-verify", "-disable-upgrade-debug-info"]
        command.append("-strip-debug" if has_debug_info else "-passes=debugify")
        if not re.search(rb'(?m)^target (datalayout|triple) = "[^"]', text):  # or opt would align an i64 to 4
            command.append(f"-data-layout={native_layout(pointer_bits)}")
        done = subprocess.run(command, input=text, capture_output=True, check=False)
        return text if done.returncode else done.stdout

    def source(combination: Combination) -> bytes:
        is_as_given = combination.debug_info == has_debug_info
        return text if is_as_given else other(combination.target(own).pointer_bits_for("") or 64)

    return source


def of_file(path: Path, name: str) -> Iterator[Subject]:
    """One for each RUN line that sets something other than the axes. Any file of IR is a file test with no lines."""
    seen = []
    for run in sorted(file_tests.read_runs(path), key=lambda run: run.expected is None):
        keywords = compile_keywords(parse_arguments([*run.options, str(path)])) | {"opt_level": 0}
        targets = [Combination(vulkan).target(keywords["target"]) for vulkan in (False, True)]
        if (settings := keywords | {"target": targets}) not in seen:
            seen.append(settings)
            source = variants(path.read_bytes(), keywords["target"])
            yield _of_run(run, f"{name} {shlex.join(run.options)}".strip(), source, keywords)


def _of_run(run: file_tests.Run, name: str, source: Callable[[Combination], bytes], keywords: dict) -> Subject:
    def execute(result: Result, driver: Driver) -> None:
        [[out, _]] = driver.run(result, [file_tests.LAUNCH])
        _require_equal(out.tobytes(), np.array(run.expected, np.uint32).tobytes())

    return Subject(name, source, keywords, lambda name: run.expected and run.reason_to_skip(name) is None, execute)


def of_corpus(program: corpus.Program, drivers: Drivers) -> Iterator[Subject]:
    """Clang takes the level and -g too. A kernel that has launches is compared with a driver's build from source."""

    def source(combination: Combination) -> bytes:
        return program.ir("spirv64", f"O{combination.level}", debug_info=combination.debug_info).read_bytes()

    yield Subject(program.name, source)
    case = next((case for case in CASES if case.program == program.name), None)
    if case is None:
        return
    launches = case.launches(np.random.default_rng(1), Frame())
    reference = cache(lambda judge: drivers(judge).run(program.source, launches, shlex.join(program.options)))

    def execute(result: Result, driver: Driver) -> None:
        expected = reference(runs.judge_of(case, driver.name))
        runs.compare_results(driver.run(result, launches), expected, case.tolerance)

    entries = sorted({launch.kernel for launch in launches})
    name = " --entry ".join([program.name, *entries])
    yield Subject(name, source, {"entries": entries}, lambda name: runs.judge_of(case, name), execute)


def of_random_programs(seeds: Sequence[int]) -> Subject:
    """One module, of seeds that share a layout. A program on which LLVM disagrees with itself is left out."""
    programs = [generate(seed) for seed in seeds]
    opinions = zip(programs, oracle.outputs(programs), oracle.outputs(programs, optimize=True), strict=True)
    known = [(program, plain) for program, plain, other in opinions if not isinstance(plain, Fault) and plain == other]
    module = Module([program for program, _ in known])

    def execute(result: Result, driver: Driver) -> None:
        launch = Launch(KERNEL, [np.zeros(module.output_size, np.uint8), np.frombuffer(module.input, np.uint8)])
        [[out, _]] = driver.run(result, [launch], "-cl-opt-disable")
        _require_equal(out.tobytes(), b"".join(output for _, output in known))

    return Subject(
        f"seeds {seeds[0]} to {seeds[-1]}", variants(module.text().encode(), Target()), {}, lambda name: True, execute
    )


def _require_equal(got: bytes, expected: bytes) -> None:
    if got != expected:
        raise Mismatch(difference(got, expected))
