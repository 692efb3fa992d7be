"""Where phis go, against their definition worked out by brute force. tools/fuzzers/graphs runs what comes out."""

import random

from spirvgen.ir.cfg import order_blocks
from spirvgen.ir.constants import i32
from spirvgen.ir.promotion import promote_allocas
from spirvgen.ir.types import I32, VOID, pointer_type
from spirvgen.ir.values import Instruction
from tests.ir.test_cfg import dominator_sets, random_functions


def joins_of(function, writers):
    """The iterated dominance frontier."""
    above, joins = dominator_sets(function), set()
    edges = [(block, successor) for block in function.blocks for successor in block.successors]
    while more := {to for at, to in edges if (above[at] - (above[to] - {to})) & (writers | joins)} - joins:
        joins |= more
    return joins


def live_on_entry(function, accesses):
    live = {block for block in function.blocks if accesses[block][:1] == ["load"]}
    while more := {block for block in function.blocks if not accesses[block] and live & set(block.successors)} - live:
        live |= more
    return live


def test_a_phi_stands_just_where_values_meet_and_may_yet_be_read():
    rng, count = random.Random(0), 0
    for function in (one for _ in range(5) for one in random_functions()):
        order_blocks(function)
        variable = Instruction("alloca", pointer_type(0), [], I32)
        accesses = {block: rng.choices(["load", "store"], k=rng.choice([0, 0, 1, 2])) for block in function.blocks}
        for block, ops in accesses.items():
            block.instructions[:0] = [
                Instruction(op, I32, [variable]) if op == "load" else Instruction(op, VOID, [i32(1), variable])
                for op in ops
            ]
        function.blocks[0].instructions.insert(0, variable)
        writers = {block for block, ops in accesses.items() if "store" in ops}
        expected = joins_of(function, writers) & live_on_entry(function, accesses)
        promote_allocas(function)
        assert {block for block in function.blocks if block.phis()} == expected
        count += len(expected)
    assert count > 500
