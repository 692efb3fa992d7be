"""How time and memory grow with ten times the input. It reads `/proc`, so it needs Linux.

Time is the processor's, ours and the worker's together. Memory is the rise of a warm process, which already holds the
input, to its peak. The two processes peak at different moments, so their sum is sampled too, every few milliseconds.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import product
from typing import NamedTuple

from tools import builds
from tools.benchmark import compile_jobs
from tools.benchmark.children import Child
from tools.benchmark.report import Row, print_table
from tools.benchmark.settings import Settings
from tools.benchmark.shapes import SHAPES, Shape
from tools.children import ChildFailed
from tools.drivers import VULKAN, target_of

FACTOR = 10
MOST_GROWTH = 12
MOST_BYTES = 1024  # for each instruction

_ENVIRONMENTS = {"OpenCL": "opencl", "Vulkan": target_of(VULKAN).environment}
_WARM_UP = 4  # units of a shape: enough to load what it needs, and too few to leave room in the heap
_SAMPLING_SECONDS = 0.004
_NOTABLE_SHARE = 0.03  # of the time: a shorter pass is too noisy to name


class Cost(NamedTuple):
    instructions: int
    seconds: float
    collecting: float  # the part of those seconds that Python's garbage collector takes
    memory: int
    worker_memory: int
    passes: Mapping[str, float]  # wall time, with any collection that falls in the pass
    all_memory: int  # of both at one moment


class Growth(NamedTuple):
    small: Cost
    large: Cost

    @property
    def time(self) -> float:
        return self.large.seconds / self.small.seconds

    @property
    def memory(self) -> float:
        small, large = (cost.memory + cost.worker_memory for cost in (self.small, self.large))
        return large / max(small, 1)

    @property
    def bytes_each(self) -> int:
        return self.large.all_memory // self.large.instructions

    def steep_passes(self) -> list[str]:
        least = _NOTABLE_SHARE * sum(self.large.passes.values())
        return [
            f"{name} x{seconds / self.small.passes[name]:.0f} to {seconds:.1f} s"
            for name, seconds in self.large.passes.items()
            if seconds > max(least, MOST_GROWTH * self.small.passes.get(name, seconds))
        ]


_COLUMNS: dict[str, Callable[[Growth], object]] = {
    "instructions": lambda growth: growth.large.instructions,
    "seconds": lambda growth: growth.large.seconds,
    "in gc": lambda growth: f"{growth.large.collecting / growth.large.seconds:.0%}",
    "time x": lambda growth: growth.time,
    "memory x": lambda growth: growth.memory,
    "our bytes each": lambda growth: growth.large.memory // growth.large.instructions,
    "worker's": lambda growth: growth.large.worker_memory // growth.large.instructions,
    "together": lambda growth: growth.bytes_each,
}
# Each limit, by the property of `Growth` that it bounds.
_TARGETS = {
    "time": (f"time at {FACTOR} times the input", "our own", MOST_GROWTH),
    "memory": (f"memory at {FACTOR} times the input", "our own", MOST_GROWTH),
    "bytes_each": ("bytes an instruction, with the worker's", "peak memory", MOST_BYTES),
}


def measure(settings: Settings) -> list[Row]:
    growths: dict[str, dict[str, Growth]] = {api: {} for api in _ENVIRONMENTS}
    lines, notes = [], []
    for name, (api, environment) in product(settings.shapes, _ENVIRONMENTS.items()):
        try:
            growth = growths[api][name] = _growth(settings, SHAPES[name], environment)
        except ChildFailed as failure:
            notes.append(f"{name}, {api} FAILED: {failure}")
            continue
        lines.append([name, api, *(cell(growth) for cell in _COLUMNS.values())])
        if steep := growth.steep_passes():
            notes.append(f"{name}, {api}, passes over x{MOST_GROWTH}: {'; '.join(steep)}")
    title = f"{FACTOR} times the input, {settings.scaling_build} build"
    print_table(title, ["shape", "for", *_COLUMNS], lines, labels=2)
    for note in notes:
        print(f"  {note}")
    return [_worst(growths[api], settings, api, figure) for figure, api in product(_TARGETS, _ENVIRONMENTS)]


def _worst(growths: Mapping[str, Growth], settings: Settings, api: str, figure: str) -> Row:
    work, against, limit = _TARGETS[figure]
    if failed := [name for name in settings.shapes if name not in growths]:
        return Row(f"{work}, {api}", f"{against}; failed: {', '.join(failed)}", None, limit)
    measured, name = max((getattr(growth, figure), name) for name, growth in growths.items())
    return Row(f"{work}, {api}", f"{against}; worst shape: {name}", measured, limit)


def _growth(settings: Settings, shape: Shape, environment: str) -> Growth:
    """The two sizes take turns, and the median of each counts: the best of the smaller would be the luckier."""
    build, units = settings.build(settings.scaling_build), max(_WARM_UP, round(shape.units * settings.scale))
    turns = [
        [_cost(build, shape, size, environment) for size in (units, FACTOR * units)] for _ in range(settings.repeats)
    ]
    return Growth(
        *(sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2] for costs in zip(*turns, strict=True))
    )


def _cost(build: builds.Build, shape: Shape, units: int, environment: str) -> Cost:
    with Child(build.python, builds.clean_environment()) as child:
        child.call(compile_jobs.time_spirvgen, shape.text(_WARM_UP), environment)
        return cost_in(child, shape.text(units), environment)


def cost_in(child: Child, text: str, environment: str) -> Cost:
    processes = child.call(compile_jobs.hold, text)

    def resident() -> int:
        return sum(compile_jobs.memory_of(process, "VmRSS") for process in processes)

    before = peak = resident()
    with ThreadPoolExecutor(1) as waiter:
        job = waiter.submit(child.call, compile_jobs.cost_of_compiling, environment)
        while not wait([job], _SAMPLING_SECONDS).done:
            peak = max(peak, resident())
    fields = job.result()
    together = max(peak - before, fields["memory"], fields["worker_memory"])  # the samples may miss a peak
    return Cost(count_instructions(text), **fields, all_memory=together)


def count_instructions(text: str) -> int:
    return len(re.findall(r"(?m)^  \S", text))
