"""How time and memory grow with ten times the input. It reads `/proc`, so it needs Linux.

Time is the processor's, ours and the worker's together. Memory is the rise of a warm process, which already holds the
input, to its peak. The two processes may peak at different moments, so their sum is an upper bound.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from itertools import product
from typing import NamedTuple

from tools import builds
from tools.benchmark import compile_jobs
from tools.benchmark.children import Child, ChildFailed
from tools.benchmark.report import Row, print_table
from tools.benchmark.settings import Settings
from tools.benchmark.shapes import SHAPES, Shape
from tools.drivers import VULKAN, target_of

FACTOR = 10
MOST_GROWTH = 12
MOST_BYTES = 1024  # for each instruction

_ENVIRONMENTS = {"OpenCL": "opencl", "Vulkan": target_of(VULKAN).environment}
_WARM_UP = 4  # units of a shape: enough to load what it needs, and too few to leave room in the heap
_NOTABLE_SHARE = 0.03  # of the time: a shorter pass is too noisy to name


class Cost(NamedTuple):
    instructions: int
    seconds: float
    collecting: float  # the part of those seconds that Python's garbage collector takes
    memory: int
    worker_memory: int
    passes: Mapping[str, float]  # wall time, with any collection that falls in the pass

    @property
    def all_memory(self) -> int:
        return self.memory + self.worker_memory


class Growth(NamedTuple):
    small: Cost
    large: Cost

    @property
    def time(self) -> float:
        return self.large.seconds / self.small.seconds

    @property
    def memory(self) -> float:
        return self.large.all_memory / max(self.small.all_memory, 1)

    @property
    def bytes_each(self) -> int:
        return self.large.all_memory // self.large.instructions

    @property
    def own_bytes_each(self) -> int:
        return self.large.memory // self.large.instructions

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
    "our bytes each": lambda growth: growth.own_bytes_each,
    "worker's": lambda growth: growth.large.worker_memory // growth.large.instructions,
    "sum": lambda growth: growth.bytes_each,
}
# Each limit, by the property of `Growth` that it bounds.
_TARGETS = {
    "time": (f"time at {FACTOR} times the input", "our own", MOST_GROWTH),
    "memory": (f"memory at {FACTOR} times the input", "our own", MOST_GROWTH),
    "own_bytes_each": ("bytes an instruction, in the caller", "peak memory", MOST_BYTES),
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
    """The large input runs once, amid the small ones. Their best would be luckier than it, so their median counts."""
    build, units = settings.build(settings.scaling_build), max(_WARM_UP, round(shape.units * settings.scale))
    middle = settings.repeats // 2
    sizes = [FACTOR * units if turn == middle else units for turn in range(settings.repeats + 1)]
    costs = [_cost(build, shape, size, environment) for size in sizes]
    large = costs.pop(middle)
    return Growth(sorted(costs, key=lambda cost: cost.seconds)[middle], large)


def _cost(build: builds.Build, shape: Shape, units: int, environment: str) -> Cost:
    text = shape.text(units)
    with Child(build.python, builds.clean_environment()) as child:
        child.call(compile_jobs.time_spirvgen, shape.text(_WARM_UP), environment)
        return Cost(count_instructions(text), **child.call(compile_jobs.cost_of_compiling, text, environment))


def count_instructions(text: str) -> int:
    return len(re.findall(r"(?m)^  \S", text))
