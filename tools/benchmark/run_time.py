"""How long the corpus's kernels run from our module, and from llc's, on one thread of the same driver."""

from __future__ import annotations

import os
import sys

import numpy as np

import spirvgen
from tools import builds, toolchain
from tools.benchmark import launch_jobs
from tools.benchmark.children import Child, ChildFailed
from tools.benchmark.report import Row, compare, milliseconds, print_table
from tools.benchmark.settings import Settings
from tools.benchmark.turns import llc_command, output_of
from tools.corpus_cases import CASES, Frame

_FRAME = Frame(scale=5)  # a launch then takes about a millisecond: long enough to time, short enough to go undisturbed
_SECONDS_A_REPEAT = 0.5  # for each case
_ONE_THREAD = {"POCL_CPU_MAX_CU_COUNT": "1", "DPCPP_CPU_NUM_CUS": "1"}
_NO_LITTER = {"POCL_CACHE_DIR": "pocl", "POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1"}


def measure(settings: Settings) -> list[Row]:
    return [_measure_on(driver, settings) for driver in settings.drivers]


def _measure_on(driver: str, settings: Settings) -> Row:
    programs = {program.name: program for program in settings.programs}
    environment = {**os.environ, **toolchain.driver_environment(driver), **_ONE_THREAD, **_NO_LITTER}
    ours, theirs, left_out = {}, {}, {}
    with Child(sys.executable, environment | {"PYTHONPATH": str(builds.ROOT)}) as child:
        for case in (case for case in CASES if case.program in programs and driver in case.drivers):
            path, launches = settings.ir(programs[case.program]), case.launches(np.random.default_rng(1), _FRAME)
            name = f"{case.program} {launches[0].kernel}"
            modules = {"our module": spirvgen.compile(path).binary, "llc's": output_of(*llc_command(), path, "-o", "-")}
            if not modules["llc's"]:
                left_out[name] = "llc fails"
                continue
            try:
                for step, module in modules.items():  # noqa: B007 (the handler reads it)
                    child.call(launch_jobs.check, driver, module, launches)
                step, seconds = "comparing", _SECONDS_A_REPEAT * settings.repeats
                arguments = driver, list(modules.values()), launches, case.tolerance, seconds
                ours[name], theirs[name] = child.call(launch_jobs.race, *arguments)
            except ChildFailed as failure:
                left_out[name] = f"{step}: {str(failure).splitlines()[0]}"
    lines = ([name, milliseconds(ours[name]), milliseconds(theirs[name]), ours[name] / theirs[name]] for name in ours)
    print_table(f"Run time on {driver}, one thread, best of many", ["", "ms", "llc's ms", "ratio"], lines)
    for name, reason in left_out.items():
        print(f"  left out: {name}: {reason}")
    both = compare(ours, theirs)
    return Row(f"run time of {both.files} kernels on {driver}", "the same IR through llc-22", both.mean, 1.03)
