"""The structurizer: by itself under an interpreter and spirv-val, and then in whole kernels on lavapipe."""

import random

import numpy as np
import pytest

from spirvgen.ir.values import Undef
from spirvgen.spirv.disassembler import disassemble
from tests.support import compile_opencl
from tools.drivers import Launch
from tools.fuzzers.graphs.checks import CONVERGENT, check, interpret, nesting_depth, structured
from tools.fuzzers.graphs.graphs import Graph, random_graph, with_calls
from tools.fuzzers.graphs.kernels import MEET, check_on_vulkan

BARRIER, SUBGROUP_OPERATION = CONVERGENT


def ops(function, *wanted):
    return [one for one in function.instructions() if one.op in wanted]


def route_tests(function):
    return [one for one in ops(function, "icmp") if not one.name]


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_random_graphs(first):
    graphs = [with_calls(random_graph(seed), CONVERGENT, seed) for seed in range(first, first + 30)]
    for graph, function in zip(graphs, check(graphs, runs=4), strict=True):
        assert len(ops(function, "mul")) <= 1 + len(graph.blocks)  # each block has one, which may be dead
        assert len(ops(function, *CONVERGENT)) == len(graph.calls)
        assert nesting_depth(function) <= 48
        for loop in ops(function, "loop"):
            assert not any(one.op in CONVERGENT for one in loop.blocks[1].instructions)


class StructuredProgram:
    """The graph of random statements, as a C compiler would make it. Each method returns the block to go on in."""

    def __init__(self, seed):
        self.rng, self.successors = random.Random(seed), [[]]
        self.statements(0, 3, ())

    def new(self, *parents):
        self.successors.append([])
        return self.link(len(self.successors) - 1, *parents)

    def link(self, block, *parents):
        for parent in parents:
            self.successors[parent].append(block)
        return block

    def statements(self, block, depth, jumps):
        for _ in range(self.rng.randint(1, 3) if depth else 0):
            block = self.rng.choice([self.if_, self.if_else, self.while_, self.do, self.switch, self.leave])(
                block, depth - 1, jumps
            )
        return block

    def if_(self, block, depth, jumps):
        return self.new(block, self.statements(self.new(block), depth, jumps))

    def if_else(self, block, depth, jumps):
        return self.new(*[self.statements(self.new(block), depth, jumps) for _ in range(2)])

    def while_(self, block, depth, jumps):
        header = self.new(block)
        after, latch = self.new(header), self.new()
        self.link(header, self.link(latch, self.statements(self.new(header), depth, (after, latch))))
        return after

    def do(self, block, depth, jumps):
        header, after, latch = self.new(block), self.new(), self.new()
        self.link(header, self.link(latch, self.statements(header, depth, (after, latch))))
        return self.link(after, latch)

    def switch(self, block, depth, jumps):
        after = self.new(block)
        return self.link(after, *[self.statements(self.new(block), depth, (after, *jumps[1:])) for _ in range(2)])

    def leave(self, block, depth, jumps):
        """`if (...) break;`, or `continue`, or `return`, perhaps after some code."""
        if jumps and self.rng.random() < 0.9:
            self.link(self.rng.choice(jumps), self.rng.choice([self.new, lambda same: same])(block))
        elif self.rng.random() < 0.3:
            self.new(block)
        return self.new(block)


def test_structured_flow_needs_no_route():
    graphs = [Graph(StructuredProgram(seed).successors) for seed in range(60)]
    for graph, function in zip(graphs, check(graphs, runs=2), strict=True):
        assert not route_tests(function) and not ops(function, "alloca"), graph


def chain(length, link, *last):
    """Blocks that each have the successors `link(block)`, and then `last`."""
    return Graph([*map(link, range(length)), *last], stride=length // 60)


LONG_GRAPHS = {
    "early exits": lambda n: chain(n, lambda i: [i + 1, n + 1], [n + 1], []),
    "early returns": lambda n: chain(n, lambda i: [] if i % 2 else [i + 1, i + 2], []),
    "and, with an else": lambda n: chain(n, lambda i: [i + 1, n + 1], [n + 2], [n + 2], []),
    "else-if ladder": lambda n: chain(n, lambda i: [n] if i % 2 else [i + 1, i + 2], []),
    "nested ifs": lambda n: chain(n, lambda i: [i + 1, n - i] if i < n // 2 else [i + 1], []),
    "skips": lambda n: chain(n, lambda i: [i + 1, i + 2], [n + 1], []),
    "breaks": lambda n: chain(n, lambda i: [i + 1, n + 1], [0], []),
    "continues": lambda n: chain(n, lambda i: [i + 1, 0], []),
    "loops in a row": lambda n: chain(n, lambda i: [i, i + 1], []),
    "nested loops": lambda n: chain(n, lambda i: [i + 1, max(i - 1, 0)], []),
    "fall-through": lambda n: chain(n, lambda i: [i + 1] if i else list(range(1, n)), []),
    "entries": lambda n: chain(n, lambda i: [i % (n - 1) + 1, n] if i else list(range(1, n)), []),
    "exits": lambda n: chain(n, lambda i: [(i + 1) % (n // 2), i + n // 2] if i < n // 2 else [i + 1], []),
}


@pytest.mark.parametrize("make", LONG_GRAPHS.values(), ids=LONG_GRAPHS)
def test_nesting_is_shallow_and_growth_is_linear(make):
    (function,) = check([make(240)], runs=3)
    assert nesting_depth(function) <= 20
    assert sum(1 + len(one.operands) for one in function.instructions()) <= 120 * 240  # a block starts with about 60


def test_endless_loops_and_dead_ends():
    endless, no_way_on = check([Graph([[1, 2], [1], []]), Graph([[1, 2, 3], [], [], []], frozenset({1, 2}))])
    assert ops(endless, "loop")[0].blocks[0].instructions[-1].op == "unreachable"
    assert len(ops(no_way_on, "unreachable")) == 2


def test_a_loop_carries_no_value_that_only_passes_a_guard():
    (function,) = check([Graph([[1], [2, 3], [3, 4], [4], [1, 5], []], calls={4: BARRIER})])
    header = next(block for block in function.blocks if block.name == "b1")
    assert route_tests(function) and {phi.name for phi in header.phis()} <= {"turns", "v0", "v1", "v2"}
    assert not any(isinstance(value, Undef) for phi in header.phis() for value in phi.operands)


def turns_at(function, name, seed):
    """At each visit to a block, the turn that each loop round it is in."""
    loops = {block: one.blocks[0] for block in function.blocks for one in block.instructions if one.op == "loop"}
    turns, found = {}, []
    for block in interpret(function, seed)[1]:
        turns.pop(block, None)
        if block in loops:
            turns[loops[block]] = turns.get(loops[block], 0) + 1
        if block.name == name:
            found.append(tuple(turns.values()))
    return found


@pytest.mark.parametrize(
    "successors, calls",
    [
        ([[1], [1, 2], [1, 3], []], {2: BARRIER}),  # two loops with one header
        ([[1, 2], [2], [3], [1, 4], []], {3: SUBGROUP_OPERATION}),  # two entries
        ([[2, 1], [2], [3], [1, 4], []], {3: SUBGROUP_OPERATION}),
        ([[2, 1], [2], [1, 3], [1, 4], []], {3: SUBGROUP_OPERATION}),  # and a cycle between them
        ([[2, 1], [2], [1, 3], [1, 2, 4], []], {3: BARRIER}),
        ([[3, 1], [2, 3], [3], [4], [1, 5], []], {2: SUBGROUP_OPERATION, 4: SUBGROUP_OPERATION}),
        ([[1], [2, 4], [1, 3], [], []], {3: SUBGROUP_OPERATION}),  # each of two exits
        ([[1], [2, 3], [1, 4], [], []], {3: SUBGROUP_OPERATION}),
    ],
)
def test_work_items_meet_in_the_same_iteration(successors, calls):
    (function,) = check([Graph(successors, calls=calls)])
    visits = [turns_at(function, f"b{max(calls)}", seed) for seed in range(40)]
    longest = max(visits, key=len)
    assert longest and all(one == longest[: len(one)] for one in visits)


def test_loops_round_a_barrier_are_never_merged():
    def nested(depth):
        return Graph(LONG_GRAPHS["nested loops"](depth).successors, calls={depth - 1: BARRIER})

    (function,) = check([nested(24)])
    assert sum(one.op == "loop" for one in function.instructions()) >= 23
    with pytest.raises(AssertionError, match="nested over 32 deep"):
        structured(f"declare spir_func void @{BARRIER}(ptr addrspace(1))\n{nested(40).text('deep')}")


def test_random_graphs_agree_with_the_host(vulkan):
    check_on_vulkan(vulkan, [random_graph(seed) for seed in range(200, 208)])


def test_subgroups_meet_in_random_graphs(vulkan):
    graphs = [with_calls(random_graph(seed, 60, reducible=True), [MEET], seed) for seed in range(300, 324)]
    check_on_vulkan(vulkan, [graph for graph in graphs if graph.calls])


def test_long_chains_stay_within_what_lavapipe_nests(vulkan):
    names = ["early returns", "else-if ladder"]
    check_on_vulkan(vulkan, [LONG_GRAPHS[name](200) for name in names])


WORKGROUPS = """
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define ID ((uint)get_local_id(0))
#define SIZE ((uint)get_local_size(0))

// Barriers in a branch in a loop, after a loop that each work-item leaves in a turn and by a way of its own.
kernel void rounds(global uint *data, uint count) {
  local uint shared[256];
  uint x = data[get_global_id(0)];
  for (uint round = 0;; round++) {
    for (uint i = 0; i < ID % 7; i++)
      for (uint j = 0; j < 3; j++) {
        x = x * 5 + j;
        if (x % 11 == 0) goto done;
        if (x % 3 == 0) break;
      }
    x ^= 0x55;
  done:
    if (round == count) break;
    if (round % 3 == 1) continue;
    shared[ID] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x += shared[(ID + 37 * round + 1) % SIZE];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  data[get_global_id(0)] = x + work_group_reduce_add(x);
}

// Work-items enter one loop at different blocks, go round a part of it, and meet at its barrier.
kernel void entries(global uint *data, uint count) {
  local uint shared[256];
  uint x = data[get_global_id(0)], round = 0;
  if (ID % 3) goto middle;
top:
  x = x * 3 + 1;
middle:
  x += 7;
  if (x >> 31 && x % 5) goto top;
  shared[ID] = x + sub_group_reduce_add(x);
  barrier(CLK_LOCAL_MEM_FENCE);
  x = shared[SIZE - 1 - ID];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (++round < count) goto top;
  data[get_global_id(0)] = x;
}

// Subgroup operations after a switch that falls through, and after a condition of several parts.
kernel void cases(global uint *data, uint count) {
  uint x = data[get_global_id(0)];
  for (uint round = 0; round < count; round++) {
    switch (x % 5) {
      case 0: x += 3;
      case 1: if (x % 3 == 0) break; x *= 7;
      case 4: x ^= round; break;
      default: while (x % 8) x += 3;
    }
    x += sub_group_reduce_add(x);
    if (x % 2 && x % 3 || x % 7 == 0) x /= 3; else x += ID;
    if (round % 2) x ^= sub_group_broadcast(x, 1) >> 3;
  }
  data[get_global_id(0)] = x;
}

kernel void subgroup_size(global uint *data, uint count) { data[0] = get_max_sub_group_size(); }
"""
GROUP, ROUNDS, MASK = 256, 5, 0xFFFFFFFF


def each(values, step):
    return np.array([step(int(x), item) & MASK for item, x in enumerate(values)], np.uint32)


def subgroup_sums(values, lanes):
    return values.reshape(-1, lanes).sum(axis=1, dtype=np.uint32).repeat(lanes)


def rounds(values, lanes):
    def scramble(x, item):
        for _ in range(item % 7):
            for j in range(3):
                x = x * 5 + j & MASK
                if x % 11 == 0:
                    return x
                if x % 3 == 0:
                    break
        return x ^ 0x55

    for round in range(ROUNDS):
        values = each(values, scramble)
        if round % 3 != 1:
            values = values + np.roll(values, -37 * round - 1)
    values = each(values, scramble)
    return values + values.sum(dtype=np.uint32)


def entries(values, lanes):
    def spin(x, item):
        x = (x if round == 0 and item % 3 else x * 3 + 1) + 7 & MASK
        while x >> 31 and x % 5:
            x = x * 3 + 8 & MASK
        return x

    for round in range(ROUNDS):  # noqa: B007
        values = each(values, spin)
        values = (values + subgroup_sums(values, lanes))[::-1]
    return values


def cases(values, lanes):
    def switch(x, item):
        case = x % 5
        if case in (2, 3):
            return x + 3 * (-3 * x % 8)
        x = x + 3 * (case == 0) & MASK
        return x ^ round if case == 4 else x * 7 ^ round if x % 3 else x

    for round in range(ROUNDS):
        values = each(values, switch)
        values = each(
            values + subgroup_sums(values, lanes), lambda x, i: x // 3 if (x % 2 and x % 3) or x % 7 == 0 else x + i
        )
        if round % 2:
            values ^= values[1::lanes].repeat(lanes) >> 3
    return values


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_barriers_and_subgroups_in_full_workgroups(vulkan, level):
    module = compile_opencl(WORKGROUPS, vulkan.target, level=level, clang_options=["-cl-std=CL2.0", "-w"])
    data, models = np.random.default_rng(1).integers(0, MASK, 2 * GROUP, np.uint32), [rounds, entries, cases]
    names = ["subgroup_size", *(model.__name__ for model in models)]
    launches = [Launch(name, [data, np.uint32(ROUNDS)], (2 * GROUP,), (GROUP,)) for name in names]
    sizes, *outputs = (arguments[0] for arguments in vulkan.run(module, launches))
    for model, output in zip(models, outputs, strict=True):
        expected = np.concatenate([model(group, int(sizes[0])) for group in data.reshape(2, GROUP)])
        assert output.tolist() == expected.tolist(), model.__name__


def test_many_continues_stay_within_what_lavapipe_nests(vulkan):
    tests = "".join(f"if (id == {item}) {{ x += {item * item}; continue; }}" for item in range(96))
    source = f"""kernel void k(global uint *out, uint turns) {{
      uint id = get_global_id(0), x = 0;
      for (uint turn = 0; turn < turns; turn++) {{ {tests} }}
      out[id] = x;
    }}"""
    launch = Launch("k", [np.zeros(96, np.uint32), np.uint32(2)], (96,), (32,))
    [[out, _]] = vulkan.run(compile_opencl(source, vulkan.target, level="O0"), [launch])
    assert out.tolist() == [2 * item * item for item in range(96)]


def test_loop_hints_are_kept(vulkan):
    source = """kernel void k(global int *out, int n) {
      _Pragma("unroll 4") for (int i = 0; i < n; i++) _Pragma("nounroll") for (int j = 0; j < n; j++) out[i] += j;
    }"""
    text = disassemble(compile_opencl(source, vulkan.target, level="O0").binary)
    assert [line.split(maxsplit=3)[3] for line in text.splitlines() if "OpLoopMerge" in line] == [
        "PartialCount 4",
        "DontUnroll",
    ]
