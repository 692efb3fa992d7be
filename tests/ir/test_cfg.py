"""The analyses, against their definitions worked out by brute force on seeded random graphs."""

import itertools
import random

import pytest

from spirvgen.frontend.llvm.reader import read_module
from spirvgen.ir.cfg import Dominators, NearestDominators, blocks_in_cycles, order_blocks, postorder, predecessors
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Block, Function, Instruction


def function_with(edges):
    """`edges` lists the numbers of each block's successors."""
    function = Function("f", VOID, [])
    function.blocks = [Block(str(number)) for number in range(len(edges))]
    for block, targets in zip(function.blocks, edges, strict=True):
        block.instructions.append(Instruction("switch", VOID, []))
        block.instructions[0].blocks = [function.blocks[target] for target in targets]
    return function


def random_functions():
    """Among them are irreducible loops, self-loops, repeated edges and unreachable blocks."""
    for seed in range(300):
        rng = random.Random(seed)
        size = rng.randrange(2, 14)
        yield function_with([rng.choices(range(1, size), k=rng.choice([0, 1, 2, 2, 2, 3])) for _ in range(size)])


def reached(starts, without=None):
    found = set(starts) - {without}
    while more := {successor for block in found for successor in block.successors} - found - {without}:
        found |= more
    return found


def dominator_sets(function):
    """A block dominates those that can't be reached without it."""
    blocks = reached(function.blocks[:1])
    cut_off = {block: blocks - reached(function.blocks[:1], without=block) for block in blocks}
    return {below: {above for above in blocks if below in cut_off[above]} for below in blocks}


def test_dominators():
    for function in random_functions():
        tree, expected = Dominators(function), dominator_sets(function)
        for one, other in itertools.product(expected, repeat=2):
            assert tree.dominates(one, other) == (one in expected[other])
            assert expected[tree.common(one, other)] == expected[one] & expected[other]
        for block in expected.keys() - function.blocks[:1]:
            assert expected[tree.parent[block]] == expected[block] - {block}
            assert block in tree.children[tree.parent[block]]


def test_the_nearest_of_some_dominators():
    rng = random.Random(0)
    for function in random_functions():
        expected = dominator_sets(function)
        marked = {block for block in function.blocks if block in expected and rng.random() < 0.4}
        nearest = NearestDominators(Dominators(function), marked)
        for block, above in expected.items():
            assert nearest.above(block) is max(above & marked, key=lambda one: len(expected[one]), default=None)


def test_blocks_in_cycles():
    for function in random_functions():
        expected = {block for block in reached(function.blocks[:1]) if block in reached(block.successors)}
        assert blocks_in_cycles(function) == expected


def test_ordered_blocks_are_the_reachable_ones_after_their_dominators():
    for function in random_functions():
        expected = dominator_sets(function)
        order_blocks(function)
        assert sorted(function.blocks, key=id) == sorted(expected, key=id)
        assert all(expected[block] <= set(function.blocks[: at + 1]) for at, block in enumerate(function.blocks))


def test_a_phi_loses_the_entries_of_unreachable_blocks():
    text = "define i32 @f() {\nentry:\n  br label %on\ndead:\n  br label %on\non:\n"
    [function] = read_module(text + "  %x = phi i32 [ 1, %dead ], [ 2, %entry ]\n  ret i32 %x\n}\n").functions
    order_blocks(function)
    [phi] = function.blocks[1].phis()
    assert ([value.bits for value in phi.operands], phi.blocks) == ([2], function.blocks[:1])


def test_a_repeated_edge_gives_one_predecessor():
    first, second = blocks = function_with([[1, 1], [1]]).blocks
    assert predecessors(blocks) == {first: [], second: [first, second]}


def test_postorder_of_any_graph():
    graph = {"a": "bc", "b": "d", "c": "da", "d": "", "e": "b", "f": "a"}
    assert postorder("ae", graph.get) == list("dbcae")


@pytest.mark.parametrize("closes", [False, True], ids=["chain", "ring"])
def test_a_long_function_needs_no_recursion(closes):
    function = function_with([[number + 1] for number in range(5000)] + [[1] * closes])
    assert Dominators(function).dominates(function.blocks[1], function.blocks[-1])
    assert len(blocks_in_cycles(function)) == 5000 * closes
