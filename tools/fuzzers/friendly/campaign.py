"""Making cases, compiling them, and handing the modules to spirv-val a folder at a time."""

from __future__ import annotations

import random
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import spirvgen
from spirvgen.spirv import grammar
from tools import toolchain
from tools.fuzzers.friendly import calls, metadata

TARGETS = [
    spirvgen.Target(environment, extensions=extensions, spirv_version=version)
    for environment, version in (("opencl", None), ("opencl", "1.6"), ("vulkan1.3", None))
    for extensions in ((), ("all",))
]
# Sizes may have 32 bits, and CUDA's address space 0 is any memory.
_HEADINGS = [""] * 6 + [f'target triple = "{name}"\n' for name in ("spirv32-unknown-unknown", "nvptx64-nvidia-cuda")]
_UNCLEAR = ("internal", "invalid-module")
_NOT_LLVM = ("syntax", "invalid-ir", "llvm-crash")


class Subject(NamedTuple):
    name: str
    make: Callable[[random.Random, Any], str]
    entry: grammar.Entry | None
    weight: int  # how many cases it gets in a round


class Outcome(NamedTuple):
    subject: str
    target: spirvgen.Target
    source: str
    verdict: str  # "valid", "refused", "not LLVM" or "FAILED"
    detail: str = ""


def subjects() -> list[Subject]:
    """What has no row is refused at once, so it needs few cases. Images and matrices have the most rules."""

    def weight(entry: grammar.Entry) -> int:
        is_intricate = re.fullmatch(r"Op(Image.*|Cooperative.*|Composite.*|.*AccessChain|VectorShuffle)", entry.name)
        return (40 if is_intricate else 4) if calls.has_row(entry) and "Avc" not in entry.name else 1

    types = [entry for entry in grammar.entries("Op") if entry.name.startswith("OpType")]
    return [
        *(Subject(one.name, calls.instruction_call, one, weight(one)) for one in calls.instructions()),
        *(Subject(f"BuiltIn {one.name}", calls.builtin_read, one, 2) for one in grammar.entries("BuiltIn")),
        *(Subject(f"Decoration {one.name}", metadata.decoration, one, 6) for one in grammar.entries("Decoration")),
        *(Subject(f"Mode {one.name}", metadata.execution_mode, one, 2) for one in grammar.entries("ExecutionMode")),
        *(Subject(f"Handle {one.name}", metadata.handle, one, 10) for one in types),
        Subject("small floats", calls.small_float_call, None, 60),
        Subject("composites", calls.composite_call, None, 30),
    ]


def run(chosen: list[Subject], seed: int, share: float = 1) -> Iterator[Outcome]:
    """One round, or that share of one."""
    accepted: dict[str, list[tuple[Outcome, bytes]]] = {}
    for subject in chosen:
        chance = random.Random(f"{seed} {subject.name}")
        for _ in range(int(subject.weight * share + chance.random())):
            target = chance.choice(TARGETS)
            source = chance.choice(_HEADINGS) + subject.make(chance, subject.entry)
            outcome = Outcome(subject.name, target, source, "valid")
            try:
                binary = spirvgen.compile(outcome.source, target, verify_each=True).binary
            except spirvgen.CompileError as failure:
                code = failure.diagnostics[0].code
                verdict = "FAILED" if code in _UNCLEAR else "not LLVM" if code in _NOT_LLVM else "refused"
                yield outcome._replace(verdict=verdict, detail=failure.diagnostics[0].message)
            else:
                environment = target.environment if "vulkan" in target.environment else f"spv1.{binary[5]}"
                accepted.setdefault(environment, []).append((outcome, binary))
    for environment, modules in accepted.items():
        complaints = _complaints([binary for _, binary in modules], environment)
        for index, (outcome, _) in enumerate(modules):
            yield outcome._replace(verdict="FAILED", detail=complaints[index]) if index in complaints else outcome


def _complaints(binaries: list[bytes], environment: str) -> dict[int, str]:
    with tempfile.TemporaryDirectory() as folder:
        for index, binary in enumerate(binaries):
            Path(folder, f"{index}.spv").write_bytes(binary)
        command = [toolchain.find("spirv-val"), "--target-env", environment, folder]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    found = {int(index): said for index, said in re.findall(r"(?m)^.*?(\d+)\.spv\W*(.*)", done.stderr + done.stdout)}
    if done.returncode and not found:  # it crashed, so halve the modules to find on which
        if len(binaries) == 1:
            return {0: f"spirv-val ended with {done.returncode}: {done.stderr}"}
        half = len(binaries) // 2
        found = _complaints(binaries[:half], environment)
        found |= {half + index: said for index, said in _complaints(binaries[half:], environment).items()}
    return found
