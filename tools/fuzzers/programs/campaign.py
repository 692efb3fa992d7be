"""A long run, batch by batch: generate, check, report and shrink. Processes can share the batches between them."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from spirvgen import Target
from tools.drivers import SHADER_DRIVERS, Driver, target_of

from .compilers import COMPILERS, EXPANSIONS, compile_with_spirvgen
from .layouts import SEEDS_FOR_EACH_LAYOUT
from .program import Menu, generate
from .runner import Runner, check_on_host
from .shrinker import Check, reproducer, shrink
from .verdicts import Failure, Verdict
from .writer import Side

HOST = "host"  # in place of a compiler: compare the host with itself


@dataclass(frozen=True)
class Settings:
    compiler: str
    drivers: tuple[str, ...]
    levels: tuple[int, ...]
    menu: Menu
    optimize_every: int  # batches; the drivers' own optimizers cost more than everything else together
    shrinks: int  # for each batch
    folder: Path
    extensions: str = ""  # for spirvgen
    device: Target | None = None  # one with fewer features than the driver


@dataclass
class Tally:
    programs: int = 0
    instructions: int = 0
    failing: int = 0
    verdicts: Counter[Verdict] = field(default_factory=Counter)  # programs with each
    used: Counter[str] = field(default_factory=Counter)
    expansions: Counter[str] = field(default_factory=Counter)

    def add(self, other: Tally) -> None:
        self.programs += other.programs
        self.instructions += other.instructions
        self.failing += other.failing
        self.verdicts += other.verdicts
        self.used += other.used
        self.expansions += other.expansions


def batches(seeds: range, drivers: Sequence[str] = ()) -> list[range]:
    """Runs of seeds that share a layout."""
    size = SEEDS_FOR_EACH_LAYOUT // (5 if set(SHADER_DRIVERS) & set(drivers) else 1)  # lavapipe is slow on long shaders
    cuts = [seed for seed in seeds if seed == seeds.start or seed % size == 0]
    return [range(start, stop) for start, stop in pairwise([*cuts, seeds.stop])]


def run(settings: Settings, share: Sequence[range]) -> Tally:
    total, start = Tally(), time.monotonic()
    os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")  # as the runtime does, since one item runs a program
    with ExitStack() as stack:
        drivers = [stack.enter_context(Driver(name, layers=False)) for name in settings.drivers]
        for done, seeds in enumerate(share, 1):
            optimized = seeds.start // SEEDS_FOR_EACH_LAYOUT % settings.optimize_every == 0
            runner = Runner(drivers, levels=settings.levels, build_options="" if optimized else "-cl-opt-disable")
            total.add(tally := _run_batch(settings, runner, seeds))
            progress = f"batch {done} of {len(share)}, {time.monotonic() - start:.0f} s"
            print(f"seeds {seeds.start} to {seeds.stop - 1}: {tally.failing} failing ({progress})", flush=True)
    total.expansions += EXPANSIONS
    return total


def _run_batch(settings: Settings, runner: Runner, seeds: range) -> Tally:
    programs = [generate(seed, settings.menu) for seed in seeds]
    failures: dict[tuple[int, Verdict], Failure] = {}
    for failure in _checker(settings, runner)(programs):
        print(failure, flush=True)
        failures.setdefault((failure.program.recipe.seed, failure.verdict), failure)
    for failure in list(failures.values())[: settings.shrinks]:
        _save_shrunk(settings, runner, failure)
    return Tally(
        len(programs),
        sum(program.size for program in programs),
        len({seed for seed, _ in failures}),
        Counter(verdict for _, verdict in failures),
        sum((program.used for program in programs), Counter()),
    )


def _checker(settings: Settings, runner: Runner) -> Check:
    if settings.compiler == HOST:
        return check_on_host
    target = settings.device or target_of(settings.drivers[0] if settings.drivers else "")
    device = {"environment": target.environment, "without": target.without}
    ours = partial(compile_with_spirvgen, extensions=settings.extensions, **device)
    return replace(runner, compiler=ours if settings.compiler == "spirvgen" else COMPILERS[settings.compiler]).check


def _save_shrunk(settings: Settings, runner: Runner, failure: Failure) -> None:
    small = shrink(failure, _checker(settings, runner.focused_on(failure)))
    side = Side.HOST if settings.compiler == HOST or small.verdict == Verdict.HOST else Side.DEVICE
    path = settings.folder / f"{small.program.recipe.seed}-{small.verdict.name.lower()}.ll"
    settings.folder.mkdir(parents=True, exist_ok=True)
    path.write_text(reproducer(small, side))
    print(f"  shrunk to {small.program.size} instructions, {small.program.outline}: {path}", flush=True)
