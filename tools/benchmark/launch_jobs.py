"""What is timed inside a child process that has loaded an OpenCL driver."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from functools import cache, partial

import pyopencl as cl

from tools.benchmark.turns import best_times
from tools.corpus.runs import compare_results, require_work
from tools.drivers import Launch
from tools.drivers.opencl import Device

_FEWEST_ROUNDS = 10


@cache
def _device(driver: str) -> Device:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    return Device(driver, profiling=True)


def check(driver: str, module: bytes, launches: Sequence[Launch]) -> None:
    """Fail unless the module builds and runs."""
    program = _program(driver, module)
    for launch in launches:
        require_work(launch, _device(driver).launch(program, launch))


@cache
def _program(driver: str, module: bytes) -> cl.Program:
    return cl.Program(_device(driver).context, module).build()


def race(
    driver: str, modules: Sequence[bytes], launches: Sequence[Launch], tolerance: float, seconds: float
) -> list[float]:
    """For each of two modules, the sum of the launches' best times. Fails if their results differ."""
    device, programs = _device(driver), [_program(driver, module) for module in modules]
    first, second = ([device.launch(program, launch) for launch in launches] for program in programs)
    compare_results(first, second, tolerance)

    def time_launch(program: cl.Program, launch: Launch) -> float:
        _, event = device.start(program, launch)  # on new buffers, as a kernel may change its own input
        event.wait()
        return float(event.profile.end - event.profile.start) / 1e9

    totals = [0.0] * len(programs)
    for launch in launches:
        contenders = {str(index): partial(time_launch, program, launch) for index, program in enumerate(programs)}
        start = time.perf_counter()
        best_times(contenders, 1)
        rounds = max(_FEWEST_ROUNDS, round(seconds / len(launches) / (time.perf_counter() - start)))
        totals = [total + best for total, best in zip(totals, best_times(contenders, rounds).values(), strict=True)]
    return totals
