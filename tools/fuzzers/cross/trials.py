"""Compiling a subject under each combination, and judging what comes of it."""

from __future__ import annotations

import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import spirvgen
from spirvgen import CompileError, InternalError, Result, Target
from tools import module_checks, toolchain
from tools.corpus.runs import Mismatch
from tools.drivers import DriverError
from tools.fuzzers.cross.axes import Combination
from tools.fuzzers.cross.subjects import Drivers, Subject

_TAKEN_BY_ALL = {"SPV_KHR_non_semantic_info"}
# What a driver builds, but gets wrong. For the integers, that is any vector of them.
_MISHANDLED = {
    "intel": {"SPV_INTEL_arbitrary_precision_integers"},
    "pocl": {"SPV_INTEL_arbitrary_precision_integers", "SPV_INTEL_function_pointers"},
}


class Verdict(StrEnum):
    VALID = "valid"
    RIGHT = "right on a driver"
    REFUSED = "refused as the plain one is"
    NOT_TAKEN = "has an extension that the driver fails on"
    # The rest are faults.
    NEWLY_REFUSED = "refused unlike the plain one"
    INTERNAL = "internal error"
    INVALID = "invalid module"
    DRIVER = "driver failure"
    KERNELS = "other kernels than the plain one"
    WRONG = "wrong result"


class Finding(NamedTuple):
    verdict: Verdict
    subject: str
    combination: Combination
    detail: str = ""

    @property
    def is_fault(self) -> bool:
        return self.verdict not in (Verdict.VALID, Verdict.RIGHT, Verdict.REFUSED, Verdict.NOT_TAKEN)

    def __str__(self) -> str:
        return f"{self.verdict}: {self.subject} [{self.combination}]: {' '.join(self.detail.split())[:400]}"


def cross(
    subject: Subject, combinations: Sequence[Combination], drivers: Drivers, names: Collection[str]
) -> Iterator[Finding]:
    """`names` are the drivers to use. A module that two combinations give is judged once."""
    outcome = cache(partial(_compile, subject))
    modules: dict[bytes, Combination] = {}
    for combination in combinations:
        if isinstance(result := outcome(combination), Result):
            modules.setdefault(result.binary, combination)
        else:
            yield Finding(_judge_refusal(combination, outcome), subject.name, combination, str(result))
    complaints = _validate({binary: _target(subject, one).environment for binary, one in modules.items()})
    for binary, combination in modules.items():
        if binary in complaints:
            yield Finding(Verdict.INVALID, subject.name, combination, complaints[binary])
            continue
        plain, kernels = outcome(Combination(combination.vulkan)), outcome(combination).kernels.keys()
        if isinstance(plain, Result) and (changed := kernels ^ plain.kernels.keys()):
            yield Finding(Verdict.KERNELS, subject.name, combination, " ".join(sorted(changed)))
            continue
        yield Finding(Verdict.VALID, subject.name, combination)
        for name in combination.drivers:
            if name in names and subject.drivers(name):
                yield _execute(subject, combination, outcome(combination), drivers, name)


def _target(subject: Subject, combination: Combination) -> Target:
    return combination.target(subject.keywords.get("target", Target()))


def _compile(subject: Subject, combination: Combination) -> Result | CompileError:
    settings = {"target": _target(subject, combination), "opt_level": combination.level, "verify_each": True}
    try:
        return spirvgen.compile(subject.source(combination), **subject.keywords | settings)
    except CompileError as failure:
        return failure


def _judge_refusal(combination: Combination, outcome: Callable[[Combination], Result | CompileError]) -> Verdict:
    """No option may take away what compiles without it, nor what the extensions alone make possible."""
    if isinstance(outcome(combination), InternalError):
        return Verdict.INTERNAL
    if all((one.fix or "").startswith("leave out SPV_") for one in outcome(combination).diagnostics):
        return Verdict.REFUSED  # the extension brings a limit of its own, and the error says so
    plainer = Combination(combination.vulkan), Combination(combination.vulkan, extended=combination.extended)
    return Verdict.NEWLY_REFUSED if any(isinstance(outcome(one), Result) for one in plainer) else Verdict.REFUSED


def _validate(environments: dict[bytes, str]) -> dict[bytes, str]:
    """What spirv-val says of each module that it refuses. One process checks a whole folder."""
    groups, complaints = defaultdict(list), {}
    for binary, environment in environments.items():
        groups[module_checks.validator_environment(binary, environment)].append(binary)
    for name, binaries in groups.items():
        with tempfile.TemporaryDirectory() as folder:
            for number, binary in enumerate(binaries):
                Path(folder, f"{number}.spv").write_bytes(binary)
            command = [toolchain.find("spirv-val"), "--target-env", name, folder]
            is_valid = subprocess.run(command, capture_output=True, check=False).returncode == 0
        for binary in [] if is_valid else binaries:
            try:
                module_checks.validate(binary, environments[binary])
            except module_checks.Rejected as rejection:
                complaints[binary] = str(rejection)
    return complaints


def _execute(subject: Subject, combination: Combination, result: Result, drivers: Drivers, name: str) -> Finding:
    extensions, verdict, detail = set(result.reflection.extensions), Verdict.RIGHT, name
    try:
        subject.run(result, drivers(name))
    except Mismatch as mismatch:
        is_excused = extensions.intersection(_MISHANDLED.get(name, ()))
        verdict, detail = Verdict.NOT_TAKEN if is_excused else Verdict.WRONG, f"{name}: {mismatch}"
    except DriverError as failure:
        verdict, detail = Verdict.NOT_TAKEN if extensions - _TAKEN_BY_ALL else Verdict.DRIVER, str(failure)
    return Finding(verdict, subject.name, combination, " ".join([*sorted(extensions), detail]))
