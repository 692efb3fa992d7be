"""Compiles programs, runs them on the drivers, and compares what they write with what the host does."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from spirvgen import Result
from spirvgen.frontend.llvm.worker import has_uneven_bitcast
from tools.drivers import Driver, DriverError, Launch

from . import oracle
from .compilers import Compiler, compile_with_spirvgen
from .program import EVERYTHING, KERNEL, Menu, Module, Program, generate
from .verdicts import Failure, Fault, Verdict, difference, narrowed
from .writer import Side

LEVELS = (0, 2)
# What would crowd a build's errors out of a report.
_BOILERPLATE = re.compile(
    r"(?m)clBuildProgram failed: .*|^(Build on|\(options:|Options used|remark:).*|.* (started|done)$"
)


@dataclass
class Runner:
    """`Runner([driver]).check_seeds(range(20), Menu.of(["shift", "odd-int"]))` lists the failures among 20 programs."""

    drivers: Sequence[Driver]
    compiler: Compiler = compile_with_spirvgen
    levels: Sequence[int] = LEVELS
    build_options: str = ""
    _latest: tuple[tuple[str, int], bytes | Result] | None = field(
        default=None, init=False
    )  # so that drivers share a binary

    def focused_on(self, failure: Failure) -> Runner:
        """A runner that does only what it takes to see `failure` again."""
        drivers = [driver for driver in self.drivers if driver.name == failure.driver]
        return replace(self, drivers=drivers, levels=[level for level in self.levels if level == failure.level])

    def check_seeds(self, seeds: Iterable[int], menu: Menu = EVERYTHING) -> list[Failure]:
        return list(self.check([generate(seed, menu) for seed in seeds]))

    def check(self, programs: Sequence[Program]) -> Iterator[Failure]:
        for neighbours in _by_layout(programs):
            known = []
            for program, output in zip(neighbours, oracle.outputs(neighbours), strict=True):
                if isinstance(output, Fault):
                    yield Failure(program, output.verdict, output.detail)
                else:
                    known.append((program, output))
            for level in self.levels:
                yield from self._check_level(known, level)

    def _check_level(self, cases: Sequence[tuple[Program, bytes]], level: int) -> Iterator[Failure]:
        if cases and self._compile_fault([program for program, _ in cases], level):
            # Compiling is cheap and the drivers are not, so set aside what doesn't compile before any of them runs.
            compiling = []
            for program, expected in cases:
                if fault := self._compile_fault([program], level):
                    yield Failure(program, fault.verdict, fault.detail, level)
                else:
                    compiling.append((program, expected))
            cases = compiling
        for driver in self.drivers:
            yield from self._check_driver(cases, level, driver)

    def _check_driver(self, cases: Sequence[tuple[Program, bytes]], level: int, driver: Driver) -> Iterator[Failure]:
        outputs = narrowed([program for program, _ in cases], lambda module: self._run(module, level, driver))
        suspects = []
        for (program, expected), output in zip(cases, outputs, strict=True):
            if isinstance(output, Fault):
                yield Failure(program, output.verdict, output.detail, level, driver.name, self.build_options)
            elif output != expected:
                suspects.append((program, expected, output))
        # LLVM has bugs too: blame the compiler only if the optimizer doesn't change the host's mind.
        opinions = oracle.outputs([program for program, _, _ in suspects], optimize=True)
        for (program, expected, output), opinion in zip(suspects, opinions, strict=True):
            verdict = Verdict.WRONG if opinion == expected or isinstance(opinion, Fault) else Verdict.UNSURE
            yield Failure(program, verdict, difference(output, expected), level, driver.name, self.build_options)

    def _compile(self, module: Module, level: int) -> bytes | Result:
        key = module.text(), level
        if not self._latest or self._latest[0] != key:
            self._latest = key, self.compiler(*key)
        return self._latest[1]

    def _compile_fault(self, programs: Sequence[Program], level: int) -> Fault | None:
        try:
            self._compile(Module(programs), level)
        except Fault as fault:
            return fault
        return None

    def _run(self, module: Module, level: int, driver: Driver) -> bytes:
        launch = Launch(KERNEL, [np.zeros(module.output_size, np.uint8), np.frombuffer(module.input, np.uint8)])
        try:
            [[output, _]] = driver.run(self._compile(module, level), [launch], self.build_options)
        except DriverError as error:
            raise Fault(Verdict.DRIVER, _BOILERPLATE.sub("", str(error))) from error
        return bytes(output)


def _by_layout(programs: Sequence[Program]) -> list[list[Program]]:
    """Those that can share a module. A program that keeps spirvgen from optimizing must not keep the others from it."""
    groups = defaultdict(list)
    for program in programs:
        groups[program.recipe.layout, has_uneven_bitcast(program.texts[Side.DEVICE])].append(program)
    return list(groups.values())


def check_on_host(programs: Sequence[Program]) -> Iterator[Failure]:
    """Test the tester: if LLVM's optimizer changes a program's output, one of the two has a bug."""
    for neighbours in _by_layout(programs):
        both = oracle.outputs(neighbours), oracle.outputs(neighbours, optimize=True)
        for program, plain, optimized in zip(neighbours, *both, strict=True):
            if isinstance(plain, Fault):
                yield Failure(program, plain.verdict, plain.detail, 0)
            elif isinstance(optimized, Fault):
                yield Failure(program, optimized.verdict, optimized.detail, 2)
            elif plain != optimized:
                yield Failure(program, Verdict.UNSURE, difference(optimized, plain), 2)
