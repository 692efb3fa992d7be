"""Time a warm `spirvgen.compile` over the corpus, beside LLVM's SPIR-V target and the Khronos translator.

The contenders take turns on each file and the best of a few repeats counts, so that noise falls on all alike.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from llvmlite import binding as llvm

import spirvgen
from tools import clang, corpus, toolchain

OURS = "spirvgen.compile, warm"


@dataclass(frozen=True)
class Sample:
    """One program as each contender wants it. The translator reads nothing newer than LLVM 19's bitcode."""

    text: str
    path: Path
    old_bitcode: Path


# Seconds for one sample, or None if the contender fails on it.
Contender = Callable[[Sample], float | None]


def time_spirvgen(sample: Sample) -> float | None:
    start = time.perf_counter()
    try:
        spirvgen.compile(sample.text)
    except spirvgen.CompileError:
        return None
    return time.perf_counter() - start


def time_process(*command: str | Path) -> float | None:
    start = time.perf_counter()
    status = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False).returncode
    return time.perf_counter() - start if status == 0 else None


def _emit_spirv(module: llvm.ModuleRef) -> None:
    # The target keeps state from one module to the next, so each needs a new machine.
    with llvm.Target.from_triple(module.triple).create_target_machine(opt=0) as machine:
        machine.emit_object(module)


def _verify_and_print(module: llvm.ModuleRef) -> None:
    module.verify()
    str(module)


def _time_llvmlite(job: Callable[[llvm.ModuleRef], None], text: str) -> float:
    start = time.perf_counter()
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        job(module)
    return time.perf_counter() - start


def _prepare_llvmlite() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # crashes are counted, not shown
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()


class InLlvmlite:
    """Parses a sample and does a job on it in a warm child process, which is replaced when LLVM crashes it."""

    def __init__(self, job: Callable[[llvm.ModuleRef], None]) -> None:
        self._job = job
        self._child: ProcessPoolExecutor | None = None

    def __call__(self, sample: Sample) -> float | None:
        if not self._child:
            self._child = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare_llvmlite)
        try:
            return self._child.submit(_time_llvmlite, self._job, sample.text).result()
        except BrokenProcessPool:
            self.close()
            return None

    def close(self) -> None:
        if self._child:
            self._child.shutdown()
            self._child = None


@contextmanager
def contenders() -> Iterator[dict[str, Contender]]:
    llc = partial(time_process, toolchain.find("llc-22"), "-O0", "-filetype=obj", "-o", "-")
    translator = partial(time_process, toolchain.find("llvm-spirv-19"), "-o", "-")
    with closing(InLlvmlite(_emit_spirv)) as own_target, closing(InLlvmlite(_verify_and_print)) as floor:
        yield {
            OURS: time_spirvgen,
            "llvmlite's SPIR-V target, O0, warm": own_target,
            "llc-22 -O0, a process": lambda sample: llc(sample.path),
            "llvm-spirv-19, a process": lambda sample: translator(sample.old_bitcode),
            "floor: LLVM parses, verifies, prints": floor,
        }


def measure(
    field: dict[str, Contender], programs: list[corpus.Program], level: str, repeats: int
) -> dict[str, dict[str, float]]:
    """Each contender's best time for each program that it never fails on."""
    times: dict[str, dict[str, float]] = {name: {} for name in field}
    for program in programs:
        path = program.ir("spirv64", level)
        sample = Sample(path.read_text("utf-8"), path, program.ir("spir64", level, "clang-19", bitcode=True))
        runs: dict[str, list[float]] = {name: [] for name in field}
        for _ in range(repeats):
            for name in list(runs):
                if (seconds := field[name](sample)) is None:
                    del runs[name]
                else:
                    runs[name].append(seconds)
        for name, each in runs.items():
            times[name][program.name] = min(each)
    return times


def report(times: dict[str, dict[str, float]], programs: int) -> None:
    """Print a row for each contender, over the programs that both it and spirvgen compile."""
    row = "{:<38}{:>6}{:>10}{:>10}{:>10}{:>13}{:>16}".format
    print(row("", "files", "left out", "its ms", "our ms", "total ratio", "geometric mean"))
    for name, theirs in times.items():
        pairs = [(seconds, theirs[program]) for program, seconds in times[OURS].items() if program in theirs]
        figures = ["-"] * 4
        if pairs:
            our_total, their_total = map(sum, zip(*pairs, strict=True))
            mean = statistics.geometric_mean(our / their for our, their in pairs)
            figures = [
                f"{1000 * their_total:.0f}",
                f"{1000 * our_total:.0f}",
                f"{our_total / their_total:.2f}",
                f"{mean:.2f}",
            ]
        print(row(name, len(pairs), programs - len(pairs), *figures))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="*", help="only the programs whose names match this glob")
    parser.add_argument("--level", action="append", choices=clang.LEVELS, help="repeatable; default: O0 and O2")
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    arguments = parser.parse_args(argv)
    programs = corpus.programs(arguments.pattern)
    if not programs:
        parser.error(f"no program matches {arguments.pattern!r}")
    if arguments.repeats < 2:
        parser.error("it takes two repeats for one to be warm")

    with contenders() as field:
        for level in arguments.level or ["O0", "O2"]:
            print(f"\nclang -{level}; a ratio is our time over the contender's", flush=True)
            report(measure(field, programs, level, arguments.repeats), len(programs))
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (toolchain.MissingTool, clang.ClangError) as error:
        sys.exit(str(error))
