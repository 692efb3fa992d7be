"""One batch of a long run: generate, check, report and shrink. Batches are independent, so processes can share them."""

from __future__ import annotations

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from tools.drivers import Driver

from .compilers import COMPILERS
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
    build_options: str
    shrinks: int  # for each batch
    folder: Path


@dataclass
class Tally:
    programs: int = 0
    instructions: int = 0
    failing: int = 0
    verdicts: Counter[Verdict] = field(default_factory=Counter)  # programs with each
    used: Counter[str] = field(default_factory=Counter)

    def add(self, other: Tally) -> None:
        self.programs += other.programs
        self.instructions += other.instructions
        self.failing += other.failing
        self.verdicts += other.verdicts
        self.used += other.used


def run_batch(settings: Settings, seeds: range) -> Tally:
    programs = [generate(seed, settings.menu) for seed in seeds]
    failures: dict[tuple[int, Verdict], Failure] = {}
    with ExitStack() as stack:
        drivers = [stack.enter_context(Driver(name)) for name in settings.drivers if settings.compiler != HOST]
        for failure in _checker(settings, drivers, settings.levels)(programs):
            print(failure, flush=True)
            failures.setdefault((failure.program.recipe.seed, failure.verdict), failure)
        for failure in list(failures.values())[: settings.shrinks]:
            _save_shrunk(settings, drivers, failure)
    return Tally(
        len(programs),
        sum(program.size for program in programs),
        len({seed for seed, _ in failures}),
        Counter(verdict for _, verdict in failures),
        sum((program.used for program in programs), Counter()),
    )


def _checker(settings: Settings, drivers: list[Driver], levels: tuple[int, ...]) -> Check:
    if settings.compiler == HOST:
        return check_on_host
    return Runner(drivers, COMPILERS[settings.compiler], levels, settings.build_options).check


def _save_shrunk(settings: Settings, drivers: list[Driver], failure: Failure) -> None:
    concerned = [driver for driver in drivers if driver.name == failure.driver]
    small = shrink(failure, _checker(settings, concerned, () if failure.level is None else (failure.level,)))
    side = Side.HOST if settings.compiler == HOST or small.verdict == Verdict.HOST else Side.DEVICE
    path = settings.folder / f"{small.program.recipe.seed}-{small.verdict.name.lower()}.ll"
    settings.folder.mkdir(parents=True, exist_ok=True)
    path.write_text(reproducer(small, side))
    steps = ", ".join(f"{step.feature.name} ({step.type})" for step in small.program.steps)
    print(f"  shrunk to {small.program.size} instructions, {steps}: {path}", flush=True)
