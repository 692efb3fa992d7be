"""How long the corpus's kernels run from our module, and from llc's, on one thread of the same driver."""

from __future__ import annotations

import os
import sys

import numpy as np

import spirvgen
from tools import builds, toolchain
from tools.benchmark import launch_jobs
from tools.benchmark.children import Child
from tools.benchmark.report import Row, compare, milliseconds, print_table
from tools.benchmark.settings import Settings
from tools.benchmark.turns import llc_command, output_of
from tools.children import ChildFailed
from tools.corpus.cases import CASES, Frame

_FRAME = Frame(scale=5)  # most launches then take milliseconds: long enough to time, and often undisturbed
_SECONDS_A_REPEAT = 0.5  # for each case
_NO_LITTER = {"POCL_CACHE_DIR": "pocl", "POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1"}


def measure(settings: Settings) -> list[Row]:
    return [_measure_on(driver, settings) for driver in settings.drivers]


def _measure_on(driver: str, settings: Settings) -> Row:
    """A kernel that llc gets wrong is left out. One that fails from our module spoils the figure."""
    programs = {program.name: program for program in settings.programs}
    environment = {**os.environ, **toolchain.driver_environment(driver), **toolchain.ONE_THREAD, **_NO_LITTER}
    ours, theirs, notes, is_spoiled = {}, {}, [], False
    with Child(sys.executable, environment | {"PYTHONPATH": str(builds.ROOT)}) as child:
        for case in (case for case in CASES if case.program in programs and driver in case.drivers):
            path, launches = settings.ir(programs[case.program]), case.launches(np.random.default_rng(1), _FRAME)
            name = f"{case.program} {launches[0].kernel}"
            if not (peer := output_of(*llc_command(), path, "-o", "-")):
                notes.append(f"left out: {name}: llc fails")
                continue
            try:
                module = spirvgen.compile(path).binary
                child.call(launch_jobs.check, driver, module, launches)
            except (spirvgen.CompileError, ChildFailed) as failure:
                notes.append(f"FAILED: {name}: {failure}")
                is_spoiled = True
                continue
            try:
                arguments = driver, [module, peer], launches, case.tolerance, _SECONDS_A_REPEAT * settings.repeats
                ours[name], theirs[name] = child.call(launch_jobs.race, *arguments)
            except ChildFailed as failure:
                notes.append(f"left out: {name}: llc's module fails or disagrees: {failure}")
    lines = ([name, milliseconds(ours[name]), milliseconds(theirs[name]), ours[name] / theirs[name]] for name in ours)
    print_table(f"Run time on {driver}, one thread, best of many", ["", "ms", "llc's ms", "ratio"], lines)
    for note in notes:
        print(f"  {note.splitlines()[0]}")
    mean = None if is_spoiled else compare(ours, theirs).mean
    return Row(f"run time of the kernels on {driver}", "the same IR through llc-22", mean, 1.03)
