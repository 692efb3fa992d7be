"""Make thousands of good and bad calls on several threads, and report any crash, drift or growth.

`python -m tools.fuzzers.soak` makes 5,000 calls on 4 threads. Memory is measured where there is a /proc.
"""

from __future__ import annotations

import argparse
import gc
import os
import random
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import spirvgen
from tools import fingerprints
from tools.benchmark.compile_jobs import child_processes, memory_of

_EXAMPLES = Path(__file__).parents[2] / "examples"
_BITCODE = Path(__file__).with_name("soak_seed.bc").read_bytes()  # a small OpenCL kernel, from clang 19
_KERNEL = "define spir_kernel void @k(ptr addrspace(1) %p) {{\n{}\nret void\n}}\n"
_WITH_DEBUG_INFO = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n'
_ALLOWED_GROWTH_MIB = 8
_WORKER_CEILING_MIB = 200

# Each of these ends a process that gives it to llvmlite.
KILLERS: dict[str, str | bytes] = {
    "invalid, with debug info": _KERNEL.format("%x = add i32 %x, 1") + _WITH_DEBUG_INFO,
    "wrong intrinsic": _KERNEL.format("call void @llvm.objectsize.i32()") + "declare void @llvm.objectsize.i32()",
    "deep constant": f"@g = global i64 {'add (i64 ' * 20_000}ptrtoint (ptr @g to i64){', i64 1)' * 20_000}",
    "huge splat": _KERNEL.format("store <1000000000 x i32> splat (i32 1), ptr addrspace(1) %p"),
    "damaged bitcode": _BITCODE[:2665] + bytes([_BITCODE[2665] ^ 1]) + _BITCODE[2666:],
}

Call = tuple[str | bytes, dict[str, Any]]


class Report(NamedTuple):
    faults: list[str]
    memory: list[tuple[float, float]]  # MiB of this process and of the worker, after each tenth of the calls


def _calls(paths: Sequence[Path]) -> tuple[list[Call], list[int]]:
    """The calls, and how often to make each: a killer costs a new worker."""
    real: list[str | bytes] = [_BITCODE, *(path.read_bytes() for path in fingerprints.files(paths))]
    small = [
        _KERNEL.format(
            f"%x = load {type}, ptr addrspace(1) %p\n%y = mul {type} %x, %x\nstore {type} %y, ptr addrspace(1) %p"
        )
        for type in ("i32", "i33", "i128", "<7 x i16>")
    ]
    bad = ["", "define", "kernel void k() {}", _KERNEL.format('call void asm "", ""()\n%x = fneg fp128 undef')]
    options: list[dict[str, Any]] = [{}, {"opt_level": 2}, {"strip": True, "target": "opencl2.2"}]
    calls = [(source, chosen) for source in (*real, *small, *bad) for chosen in options]
    return [*calls, *((source, {}) for source in KILLERS.values())], [3] * len(calls) + [1] * len(KILLERS)


def _outcome(call: Call) -> object:
    try:
        return spirvgen.compile(call[0], **call[1])
    except spirvgen.CompileError as failure:
        if type(failure) is not spirvgen.CompileError:
            raise
        return failure.diagnostics


def _memory() -> tuple[float, float]:
    gc.collect()
    sizes = []
    for process in (os.getpid(), *child_processes()):
        sizes.append(0.0)
        with suppress(OSError, ValueError):  # there is no /proc, or the worker has just died
            sizes[-1] = memory_of(process, "VmRSS") / 2**20
    return sizes[0], max(sizes[1:], default=0)


def soak(calls: int, threads: int, paths: Sequence[Path] = (_EXAMPLES,)) -> Report:
    kinds, weights = _calls(paths)
    order = random.Random(0).choices(range(len(kinds)), weights, k=calls)
    first: dict[int, object] = {}
    report, tenth = Report([], []), -(-calls // 10)
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, calls, tenth):
            batch = order[start : start + tenth]
            for kind, outcome in zip(batch, pool.map(_outcome, [kinds[kind] for kind in batch]), strict=True):
                if first.setdefault(kind, outcome) != outcome:
                    report.faults.append(f"drift in call kind {kind}: {first[kind]} became {outcome}")
            report.memory.append(_memory())
    return report


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.fuzzers.soak", description=__doc__)
    parser.add_argument(
        "paths", nargs="*", type=Path, default=[_EXAMPLES], help="files of IR, and folders with .ll files"
    )
    parser.add_argument("--calls", type=int, default=5000)
    parser.add_argument("--threads", type=int, default=4)
    arguments, start = parser.parse_args(), time.monotonic()
    faults, memory = soak(arguments.calls, arguments.threads, arguments.paths)
    if memory[-1][0] - memory[len(memory) // 5][0] > _ALLOWED_GROWTH_MIB:
        faults.append("this process has grown")
    if max(worker for _, worker in memory) > _WORKER_CEILING_MIB:
        faults.append("the worker has grown")
    print("MiB after each tenth, ours + the worker's:", *(f"{ours:.1f}+{worker:.0f}" for ours, worker in memory))
    print(*faults, f"{arguments.calls} calls in {time.monotonic() - start:.0f} s, {len(faults)} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
