"""Run a program with a coroutine for each thread, under random schedules, and refuse what is undefined.

A thread yields at each warp operation or barrier. Its place there is the path of calls and iterations that led to it,
and places sort in program order. A wave goes on at its earliest place, which is structured reconvergence.
"""

from __future__ import annotations

import itertools
import random
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from tools.fuzzers.simt.meetings import OF_BLOCK, OF_MASK, OF_WAVE, ORDER_MEMORY, RULES, WORD, Undefined
from tools.fuzzers.simt.program import DATA, FLAVOURS, RESULT, UNWRITTEN, Body, Call, Do, Nest, Program

_IDS = "B, X, T, I, LANE, WARP, PRESENT, LANES_EQ, LANES_LT, of_block, of_warp, of_team"
_DERIVED_IDS = (
    "LANEID, LANES_LE, LANES_GE = LANE, LANES_LT | LANES_EQ, FULL ^ LANES_LT; LANES_GT = FULL ^ LANES_LE; data = DATA"
)


def expected_output(program: Program, schedules: int = 2) -> np.ndarray:
    """The words that the program must leave in its output. Raises `Undefined` if CUDA or HIP doesn't say."""
    code = compile("\n".join(_python(program)), program.name, "exec")
    outputs = [_run(program, code, random.Random(seed)) for seed in range(schedules)]
    if any(output != outputs[0] for output in outputs):
        raise Undefined("the result depends on the schedule")
    return np.array(outputs[0], np.uint32)


def _python(program: Program) -> Iterator[str]:
    sites, helpers = itertools.count(), {helper.name for helper in program.helpers}

    def lines(body: Body, indent: str, path: str) -> Iterator[str]:
        yield indent + "pass"
        for statement in body:
            site = f"{path}{next(sites)}, "
            match statement:
                case Do(text):
                    yield indent + text
                case Call(name, arguments, result) if name in helpers:
                    yield f"{indent}{result or '_'} = yield from {name}(at + ({site}), {', '.join(arguments)})"
                case Call(name, arguments, result):
                    operands = "".join(f"{argument}, " for argument in arguments)
                    yield f"{indent}{result or '_'} = yield at + ({site}), {name!r}, ({operands})"
                case Nest("for", count, (repeated,), counter):
                    yield f"{indent}{counter} = -1"
                    yield f"{indent}while ({counter} := {counter} + 1) < ({count}):"
                    yield from lines(repeated, indent + " ", f"{site}{counter}, ")
                case Nest(kind, value, bodies):
                    for number, each in enumerate(bodies[:-1]):
                        test = value if kind == "if" else f"({value}) == {number}"
                        yield f"{indent}{'elif' if number else 'if'} {test}:"
                        yield from lines(each, indent + " ", path)
                    yield f"{indent}else:"
                    yield from lines(bodies[-1], indent + " ", path)

    yield f"def thread(out, {_IDS}):"
    yield f" {_DERIVED_IDS}"
    for function in (*program.helpers, program.kernel):
        is_kernel = function is program.kernel
        yield f" def {function.name}(at{'' if is_kernel else ', out, data, v0, m0'}):"
        yield f"  {' = '.join(function.variables())} = 0; own = [T, 1, 2, 3]; yield from ()"
        yield from lines(function.body, "  ", "")
        yield f"  out[I] = mix(out[I], {RESULT})" if is_kernel else f"  return {RESULT}"
    yield f" return {program.name}(())"


def _run(program: Program, code: CodeType, rng: random.Random) -> list[int]:
    width, count = FLAVOURS[program.flavour].width, program.threads

    def pick(mask: int, start: int) -> int:
        if not (above := mask >> start % width << start % width or mask):
            raise Undefined("counts the trailing zeros of 0")
        return (above & -above).bit_length() - 1

    names: dict[str, Any] = {
        **{"DATA": DATA, "W": width, "N": count, "FULL": 2**width - 1, "pick": pick},
        "u": lambda x: x & WORD,
        "mix": lambda a, b: (a * 31 + b) & WORD,
        "sel": lambda condition, a, b: a if condition else b,
        "has": lambda mask, lane: mask >> lane & 1,
        "wide": lambda high, low: high << 32 | low,
        "fold": lambda x: ((x >> 32) * 31 + x) & WORD,
        "mbcnt": lambda mask, x: ((mask & (1 << block.running % width) - 1).bit_count() + x) & WORD,
    }
    exec(code, names)
    out = [UNWRITTEN] * program.words
    for number in range(program.blocks):
        block = _Block(count, width, rng)
        shared = [_Shared(block) for _ in range(3)]
        threads = []
        for t in range(count):
            warp, lane = divmod(t, width)
            ids = number, t % program.block[0], t, number * count + t, lane, warp, block.live[warp]
            threads.append(names["thread"](out, *ids, 1 << lane, (1 << lane) - 1, *shared))
        block.run(threads)
    return out


class _Wait(NamedTuple):
    place: tuple[int, ...]
    name: str
    operands: tuple[Any, ...]


@dataclass
class _NamedBarrier:
    count: int
    warps: set[int] = field(default_factory=set)
    waiting: list[int] = field(default_factory=list)
    clocks: list[np.ndarray] = field(default_factory=list)


class _Block:
    """The scheduler of one block. Vector clocks record which accesses of other threads each thread comes after."""

    def __init__(self, count: int, width: int, rng: random.Random) -> None:
        self.width, self.rng, self.alive, self.running = width, rng, count, 0
        self.live = [2 ** min(width, count - first) - 1 for first in range(0, count, width)]
        self.ready: list[tuple[int, Any]] = [(thread, None) for thread in range(count)]
        self.waits: dict[int, _Wait] = {}
        self.blocked = [0] * len(self.live)  # for each warp, the mask of its lanes that wait
        self.arrived: list[dict[tuple[Any, ...], int]] = [defaultdict(int) for _ in self.live]
        self.at_barrier: list[int] = []
        self.named: dict[int, _NamedBarrier] = {}
        self.epochs = [1] * count
        self.clocks = [np.zeros(count, int)] * count

    def run(self, threads: Sequence[Generator[Any, Any, None]]) -> None:
        ready, choose = self.ready, self.rng.random
        while ready:
            index = int(choose() * len(ready))
            ready[index], ready[-1] = ready[-1], ready[index]
            self.running, result = ready.pop()
            warp, lane = divmod(self.running, self.width)
            try:
                self._arrive(warp, lane, _Wait(*threads[self.running].send(result)))
            except StopIteration:
                self.alive -= 1
                self.live[warp] &= ~(1 << lane)
                for key in list(self.arrived[warp]):
                    self._try_mask(warp, key)
            if self.at_barrier and len(self.at_barrier) == self.alive:
                self._pass_barrier()
            elif self.blocked[warp] == self.live[warp] != 0:
                self._advance_warp(warp)
        if self.waits:
            raise Undefined(f"deadlock at {', '.join(sorted({wait.name for wait in self.waits.values()}))}")

    def _arrive(self, warp: int, lane: int, wait: _Wait) -> None:
        self.waits[self.running] = wait
        self.blocked[warp] |= 1 << lane
        if wait.name in OF_BLOCK:
            self.at_barrier.append(self.running)
        elif wait.name not in OF_WAVE and wait.name != "activemask":
            key = (wait.name, wait.operands[0]) if wait.name in OF_MASK else (wait.name, WORD, *wait.operands)
            if not key[1] >> lane & 1:
                raise Undefined(f"lane {lane} is not in its own mask, {key[1]:#x}, at {wait.name}")
            self.arrived[warp][key] |= 1 << lane
            self._try_mask(warp, key)

    def _try_mask(self, warp: int, key: tuple[Any, ...]) -> None:
        name, mask, *barrier = key
        if self.arrived[warp][key] == mask & self.live[warp]:
            members = self._threads(warp, self.arrived[warp].pop(key))
            if barrier:
                self._reach_named_barrier(warp, members, name, *barrier)
            else:
                self._meet(members, name, warp * self.width, skipped=1)

    def _advance_warp(self, warp: int) -> None:
        """All of its lanes wait. Those at a wave's earliest place go on, or any few at one `activemask`."""
        waits = {thread: self.waits[thread] for thread in self._threads(warp, self.live[warp])}
        first = min(waits.values(), key=lambda wait: (wait.name != "activemask", wait.place))
        members = [thread for thread, wait in waits.items() if wait.place == first.place]
        if first.name in OF_WAVE:
            self._meet(members, first.name, warp * self.width)
        elif first.name == "activemask":
            members = self.rng.sample(members, self.rng.randint(1, len(members)))
            mask = sum(1 << thread % self.width for thread in members)
            for thread in members:
                self._resume(thread, mask)

    def _pass_barrier(self) -> None:
        members, self.at_barrier = self.at_barrier, []
        waits = [self.waits[thread] for thread in members]
        if len({wait.name == "barrier_unaligned" or wait.place for wait in waits}) > 1:
            raise Undefined("threads meet at different barriers, which are aligned")
        self._meet(members, waits[0].name, 0)

    def _reach_named_barrier(self, warp: int, members: list[int], name: str, number: int, count: int) -> None:
        """A warp counts as 32 threads, however many it has."""
        barrier = self.named.setdefault(number, _NamedBarrier(count))
        if warp in barrier.warps or count != barrier.count or count % 32:
            raise Undefined(f"barrier {number} is reached twice by a warp, or with a bad count")
        barrier.warps.add(warp)
        barrier.clocks.append(self._release(members))
        if name == "barrier_sync":
            barrier.waiting += members
        else:
            for thread in members:
                self._resume(thread, None)
        if len(barrier.warps) * 32 == count:
            clock = np.maximum.reduce(self.named.pop(number).clocks)
            for thread in barrier.waiting:
                self.clocks[thread] = clock
                self._resume(thread, None)

    def _meet(self, members: list[int], name: str, first: int, skipped: int = 0) -> None:
        results = RULES[name]({thread - first: self.waits[thread].operands[skipped:] for thread in members})
        if name in ORDER_MEMORY:
            clock = self._release(members)
            for thread in members:
                self.clocks[thread] = clock
        for thread in members:
            self._resume(thread, results[thread - first])

    def _release(self, members: list[int]) -> np.ndarray:
        """The clock that comes after all that these threads have done or seen."""
        clock = np.maximum.reduce(list({id(self.clocks[thread]): self.clocks[thread] for thread in members}.values()))
        for thread in members:
            clock[thread] = self.epochs[thread]
            self.epochs[thread] += 1
        return clock

    def _resume(self, thread: int, result: Any) -> None:
        del self.waits[thread]
        self.blocked[thread // self.width] ^= 1 << thread % self.width
        self.ready.append((thread, result))

    def _threads(self, warp: int, mask: int) -> list[int]:
        return [warp * self.width + lane for lane in range(self.width) if mask >> lane & 1]


class _Shared:
    """An array in shared memory. Each access must come after the last write, and a write after all reads."""

    def __init__(self, block: _Block) -> None:
        self.block = block
        self.values: dict[int, int] = {}
        self.writes: dict[int, dict[int, int]] = {}
        self.reads: dict[int, dict[int, int]] = defaultdict(dict)

    def __getitem__(self, index: int) -> int:
        if index not in self.values:
            raise Undefined(f"a race, or a read of word {index} of shared memory before any write")
        self.reads[index] |= self._access(index, self.writes[index])
        return self.values[index]

    def __setitem__(self, index: int, value: int) -> None:
        self._access(index, self.reads.pop(index, {}))
        self.writes[index] = self._access(index, self.writes.get(index, {}))
        self.values[index] = value & WORD

    def _access(self, index: int, earlier: dict[int, int]) -> dict[int, int]:
        thread = self.block.running
        for other, epoch in earlier.items():
            if other != thread and self.block.clocks[thread][other] < epoch:
                raise Undefined(f"a race between threads {other} and {thread} on word {index} of shared memory")
        return {thread: self.block.epochs[thread]}
