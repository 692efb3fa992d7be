"""The ways in which a program can fail, and how a failing module is narrowed to the programs at fault."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from .program import Module, Program


class Verdict(StrEnum):
    WRONG = "wrong result"
    INVALID = "invalid module"
    REFUSED = "refused"
    INTERNAL = "internal error"
    DRIVER = "driver failure"
    # These two say nothing about the compiler.
    HOST = "host failure"
    UNSURE = "host disagrees with itself"


class Fault(Exception):
    """A module gave no output."""

    def __init__(self, verdict: Verdict, detail: str) -> None:
        super().__init__(verdict, detail)
        self.verdict, self.detail = verdict, detail


@dataclass(frozen=True)
class Failure:
    program: Program
    verdict: Verdict
    detail: str
    level: int | None = None
    driver: str | None = None
    build_options: str = ""

    def __str__(self) -> str:
        level = None if self.level is None else f"-O{self.level}"
        where = [f"seed {self.program.recipe.seed}", level, self.driver, self.build_options]
        detail = " | ".join(line.strip() for line in self.detail.splitlines() if line.strip())
        return f"{self.verdict}: {' '.join(filter(None, where))}: {detail[:400]}"


def narrowed(programs: Sequence[Program], run: Callable[[Module], bytes]) -> list[bytes | Fault]:
    """Each program's output, or its fault. A module that fails is split in two."""
    if not programs:
        return []
    try:
        module = Module(programs)
        return [*module.split(run(module))]
    except Fault as fault:
        if len(programs) == 1:
            return [fault]
        middle = len(programs) // 2
        results = narrowed(programs[:middle], run) + narrowed(programs[middle:], run)
        if not any(isinstance(result, Fault) for result in results):
            seeds = ", ".join(str(program.recipe.seed) for program in programs)
            results[0] = Fault(fault.verdict, f"{fault.detail}\n(only in one module with all of seeds {seeds})")
        return results


def words(content: bytes) -> list[int]:
    return memoryview(content).cast("I").tolist()


def difference(got: bytes, expected: bytes) -> str:
    pairs = enumerate(zip(words(got), words(expected), strict=True))
    return next(f"out[{index}] is {word:08x}, not {right:08x}" for index, (word, right) in pairs if word != right)
