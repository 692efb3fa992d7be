"""The oracle gives what the manuals say and refuses what they leave undefined, and the generator stays within that."""

import re

import pytest

from tools.fuzzers.simt import generator, meetings
from tools.fuzzers.simt.oracle import expected_output
from tools.fuzzers.simt.program import UNWRITTEN, Call, Do, Function, Nest, Program
from tools.fuzzers.simt.shrinker import smallest

BARRIER, WRITE = Call("syncthreads"), Do("of_block[T] = T")


def call(name, *arguments):
    return Call(name, tuple(map(str, arguments)), "t3")


def when(condition, then, otherwise=()):
    return Nest("if", condition, (tuple(then), tuple(otherwise)))


def run(body, threads=64, flavour="cuda"):
    """What each thread has in t3 at the end."""
    kernel = Function("k0", (*body, Do("out[I] = t3"), Do("return")))
    return list(expected_output(Program(kernel, block=(threads, 1, 1), blocks=1, flavour=flavour), 4)[:threads])


def leave(condition):
    return when(condition, [Do("return")])


DEFINED = {
    "up stays in its segment": ([call("shfl_up", "FULL", "T", 3, 8)], lambda t: t - 3 if t % 8 >= 3 else t),
    "down stays in its segment": ([call("shfl_down", "FULL", "T", 3, 8)], lambda t: t + 3 if t % 8 < 5 else t),
    "xor reaches earlier segments only": ([call("shfl_xor", "FULL", "T", 8, 8)], lambda t: t & ~8),
    "an index wraps": ([call("shfl_idx", "FULL", "T", 21, 16)], lambda t: t // 16 * 16 + 5),
    "min is signed": ([call("redux_min", "FULL", "u(T - 5)")], lambda t: 2**32 - 5 if t < 32 else 27),
    "two masks at one place": ([call("redux_add", "u(0xffff << (LANE & 16))", "T // 16")], lambda t: t // 16 * 16),
    "one mask at two places": (
        [when("T & 1", [call("shfl_xor", "FULL", 7, 1, 32)], [call("shfl_xor", "FULL", 9, 1, 32)])],
        lambda t: 9 if t & 1 else 7,
    ),
    "an exit counts at a vote": (
        [leave("T >= 35"), call("ballot", "FULL", 1)],
        lambda t: 2**32 - 1 if t < 32 else 7 if t < 35 else UNWRITTEN,
    ),
    "an exit counts at a barrier": (
        [leave("T >= 35"), call("syncthreads_count", 1)],
        lambda t: 35 if t < 35 else UNWRITTEN,
    ),
    "a consumer sees what came before an arrival": (
        [
            when(
                "T < 32",
                [WRITE, call("barrier_arrive", 1, 64), Do("t3 = 0")],
                [call("barrier_sync", 1, 64), Do("t3 = of_block[LANE]")],
            )
        ],
        lambda t: max(t - 32, 0),
    ),
}

UNDEFINED = {
    "no barrier": ([WRITE, Do("t3 = of_block[T ^ 1]")], "race"),
    "no barrier after the reads": ([WRITE, BARRIER, Do("t3 = of_block[T ^ 1]"), WRITE], "race"),
    "two writes": ([Do("of_block[0] = 1")], "race"),
    "syncwarp between warps": ([WRITE, BARRIER, WRITE, call("syncwarp", "FULL"), Do("t3 = of_block[T ^ 32]")], "race"),
    "a vote as a fence": ([WRITE, call("ballot", "FULL", 1), Do("t3 = of_block[T ^ 1]")], "race"),
    "a lane waits elsewhere": ([when("T != 3", [call("ballot", "FULL", 1)]), BARRIER], "deadlock"),
    "two operations": ([when("T & 1", [call("vote_any", "FULL", 1)], [call("vote_all", "FULL", 1)])], "deadlock"),
    "too high a count": ([call("barrier_sync", 1, 96)], "deadlock"),
    "a mask without the caller": ([call("ballot", 0xFFFF, 1)], "own mask"),
    "a source that has exited": ([leave("T == 3"), call("shfl_idx", "FULL", "T", 3, 32)], "doesn't take part"),
    "two aligned barriers": ([when("T < 32", [BARRIER], [BARRIER])], "aligned"),
    "the active mask itself": ([call("activemask")], "schedule"),
}


@pytest.mark.parametrize("case", DEFINED)
def test_result(case):
    body, of_thread = DEFINED[case]
    assert run(body) == [of_thread(t) for t in range(64)]


@pytest.mark.parametrize("case", UNDEFINED)
def test_undefined_behaviour_is_refused(case):
    body, reason = UNDEFINED[case]
    with pytest.raises(meetings.Undefined, match=reason):
        run(body)


@pytest.mark.parametrize(("flavour", "width"), [("wave32", 32), ("wave64", 64)])
def test_a_wave_meets_in_each_iteration_and_again_after_the_loop(flavour, width):
    count = [call("wave_add", 1), Do("v0 = v0 * 100 + t3")]
    loop = Nest("for", "1 + T % 2", (tuple(count),), "i4")
    even, odd = width * 100 + width, (width * 100 + width // 2) * 100 + width
    assert run([loop, *count, Do("t3 = v0")], flavour=flavour) == [even, odd] * 32


def test_generated_programs_are_defined_and_use_every_operation():
    programs = [generator.generate(seed) for seed in range(1000)]
    words = set(re.findall(r"\w+", " ".join(program.text() for program in programs)))
    assert {*meetings.RULES, "activemask", "barrier_sync", "barrier_arrive", "break", "continue", "switch"} <= words
    for program in programs[:80]:
        assert (expected_output(program) != UNWRITTEN).any()


def test_shrinking_finds_the_one_statement_that_matters():
    culprit, program = Do("v0 = 12345"), generator.generate(3)
    body = (*program.kernel.body, when("T", [BARRIER, Nest("for", "2", ((culprit, WRITE),), "i4")]), WRITE)
    large = Program(Function("k3", body), program.helpers, (16, 5, 2))
    small = smallest(large, lambda candidate: culprit.text in candidate.text(), 30)
    assert small == Program(Function("k3", (culprit,)), block=(32, 1, 1), blocks=1)
