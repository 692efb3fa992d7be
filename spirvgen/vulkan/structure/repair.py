"""Restoring SSA form. The given blocks run in the same order as before, so a variable can stand in for any value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from itertools import accumulate, chain
from typing import Final

from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import Dominators, postorder, predecessors
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.ops import DEBUG_RECORDS
from spirvgen.ir.promotion import promote_allocas
from spirvgen.ir.values import Block, Function, Instruction, Undef, Value, phis_in
from spirvgen.ir.variables import DECLARATIONS, Variables, before_branch
from spirvgen.vulkan.structure.loops import DEEPEST_LOOP, Loop

# Promoting many variables that each live across many edges takes quadratic time, and may make as many phi entries.
# Past this many crossings for each instruction the variables stay, for the driver to promote.
_MOST_CROSSINGS: Final = 8
_NOT_USED_HERE: Final = ("phi", *DEBUG_RECORDS)


class Repair(Builder):
    """`given` are the blocks that the function had, which phis name as their parents."""

    dominators: Dominators  # once there is something to repair

    def __init__(self, function: Function, given: set[Block], loop_of: dict[Block, Loop], variables: Variables) -> None:
        super().__init__(function)
        self.given = given
        self.loop_of = loop_of
        self.variables = variables
        self.parents = predecessors(function.blocks)
        self.homes: dict[Value, Block] = {}  # of each instruction
        self.spilled: dict[Value, Value] = {}  # the variable of each value that has one
        self.writers: dict[Value, Collection[Block]] = {}  # of each variable
        self.readers: dict[Value, list[Block]] = defaultdict(list)

    def run(self) -> None:
        function, allocas = self.function, self.variables.allocas
        size = sum(len(block.instructions) for block in function.blocks)
        has_new_paths = bool(allocas)  # only a test of such a variable makes one
        self._repair_phis()
        if not allocas:
            return
        self.dominators = Dominators(function)
        if has_new_paths:
            self._repair_uses()
        function.blocks[0].instructions[:0] = allocas
        if self._crossings() <= _MOST_CROSSINGS * size:
            for variable in filter(self.writers.__contains__, allocas):
                self._mark_dead(variable)
            promote_allocas(function, self.dominators)
            remove_dead_code(function)

    def _repair_phis(self) -> None:
        """A phi stays if each new parent tells which of the old ones ran last."""
        origins: dict[Block, Block | None] = {}
        for block, parents in self.parents.items():
            origins[block] = block if block in self.given else origins[parents[0]] if len(parents) == 1 else None
        for block, parents in self.parents.items():
            for phi in block.phis():
                entries = dict(zip(phi.blocks, phi.operands, strict=True))
                known = [entries[origin] for parent in parents if (origin := origins[parent]) in entries]
                if len(known) == len(parents):
                    phi.operands, phi.blocks = known, list(parents)
                else:
                    variable = self.variables.new(phi.type, phi.name)
                    phi.op, phi.operands, phi.blocks = "load", [variable], ()
                    self.readers[variable].append(block)
                    self._write(variable, entries)

    def _repair_uses(self) -> None:
        """Where a definition no longer dominates a use, store it and load it again."""
        self.homes = {one: block for block in self.function.blocks for one in block.instructions}
        for block in filter(self._uses_what_is_cut_off, self.function.blocks):
            instructions, block.instructions, self.block = block.instructions, [], block
            for user in instructions:
                if any(self._is_cut_off(one, block) for one in user.operands) and user.op not in _NOT_USED_HERE:
                    is_header = block.instructions and block.instructions[-1].op in DECLARATIONS
                    declaration = [block.instructions.pop()] if is_header else []
                    user.operands = [
                        self._reload(one) if self._is_cut_off(one, block) else one for one in user.operands
                    ]
                    block.instructions += declaration
                block.instructions.append(user)
        for phi in phis_in(self.function.blocks):
            for index, (value, parent) in enumerate(zip(phi.operands, phi.blocks, strict=True)):
                if self._is_cut_off(value, parent):
                    with before_branch(self, parent):
                        phi.operands[index] = self._reload(value)
        for value, variable in self.spilled.items():
            self._write(variable, {self.homes[value]: value})

    def _uses_what_is_cut_off(self, block: Block) -> bool:
        homes = {self.homes.get(one, block) for user in block.instructions if user.op != "phi" for one in user.operands}
        return not all(self.dominators.dominates(home, block) for home in homes if home is not block)

    def _is_cut_off(self, value: Value, user: Block) -> bool:
        home = self.homes.get(value, user)
        return home is not user and not self.dominators.dominates(home, user)

    def _reload(self, value: Value) -> Value:
        if value not in self.spilled:
            self.spilled[value] = self.variables.new(value.type, value.name)
        self.readers[self.spilled[value]].append(self.block)
        return self.load(value.type, self.spilled[value], 0)

    def _write(self, variable: Value, values: dict[Block, Value]) -> None:
        self.writers[variable] = values.keys()
        for block, value in values.items():
            self._store_at_end(block, value, variable)

    def _store_at_end(self, block: Block, value: Value, variable: Value) -> None:
        with before_branch(self, block):
            self.store(value, variable, 0)

    def _crossings(self) -> int:
        """About how many edges the variables are live across, in all."""
        edges_to = dict(zip(self.parents, accumulate(map(len, self.parents.values())), strict=True))
        total = 0
        for variable, writers in self.writers.items():
            # Where a loop has a new header, a value may go all the way round it.
            rims = [(loop.header, loop.latch) for loop in self._loops_round(writers) if loop.header not in self.given]
            span = [edges_to[block] for block in chain(writers, self.readers[variable], *rims)]
            total += max(span) - min(span)
        return total

    def _loops_round(self, blocks: Collection[Block]) -> list[Loop]:
        loops = postorder((self.loop_of[block] for block in blocks), lambda loop: filter(None, [loop.parent]))
        return [loop for loop in loops if loop.parent]

    def _mark_dead(self, variable: Instruction) -> None:
        """The graph now has paths that no run takes. Along these a variable would be live from the function's start,
        which is slow to find out, and from turn to turn of the loops that write it, which costs registers.

        It is dead at those loops' headers, and at the block that dominates all its accesses. Only where loops were
        merged does a value outlive its turn.
        """
        writers = self.writers[variable]
        loops = self._loops_round(writers)
        ends = [loop.header for loop in loops if loop.header in self.given]
        if all(loop.depth < DEEPEST_LOOP for loop in loops):
            above = next(iter(writers))
            for block in (*writers, *self.readers[variable]):
                while not self.dominators.dominates(above, block):
                    above = self.dominators.parent[above]
            ends.append(above)
        for block in ends:
            if block not in writers:
                self._store_at_end(block, Undef(variable.value_type), variable)
