"""Inlining, from the kernels down: each instruction of the result is copied once, however deep the calls go."""

from __future__ import annotations

from collections.abc import Callable

from spirvgen.ir.builder import Builder, copy_bytes
from spirvgen.ir.call_graph import callee_of, callees_of
from spirvgen.ir.cfg import order_blocks, postorder, predecessors
from spirvgen.ir.cleanup import replace_values
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.ops import DEBUG_RECORDS
from spirvgen.ir.values import Argument, Block, Function, Instruction, Module, Scalar, Undef, Value, phis_in


def inline_calls(module: Module, is_wanted: Callable[[Function], bool], budget: int) -> None:
    """Inline each wanted function into the kernels, and into what they still call, until `budget` instructions are
    copied. A function that can reach a recursive call stays as it is."""
    kernels = [function for function in module.functions if function.is_kernel]
    finite: set[Function] = set()
    for function in postorder(kernels, _defined_callees):
        if finite.issuperset(_defined_callees(function)):
            finite.add(function)
    inliner = _Inliner(module.layout, set(filter(is_wanted, finite)), budget)
    postorder(kernels, inliner.inline_into)


def _defined_callees(function: Function) -> list[Function]:
    return [callee for callee in callees_of(function) if callee.blocks]


class _Inliner:
    def __init__(self, layout: DataLayout, wanted: set[Function], budget: int) -> None:
        self.layout = layout
        self.wanted = wanted
        self.budget = budget
        self.pending: list[Block] = []  # of the function in hand, the blocks whose calls are still to be looked at
        self.allocas: list[Instruction] = []  # and the variables that it gains
        self.seams: set[Block] = set()  # the blocks where copies begin and end, which have no phis

    def inline_into(self, function: Function) -> list[Function]:
        """Returns the functions that it still calls."""
        b, self.pending, self.allocas = Builder(function), function.blocks[::-1], []
        results: dict[Value, Value] = {}
        exits: dict[Block, Block] = {}
        while self.pending:
            b.block = block = self.pending.pop()
            instructions, block.instructions = block.instructions, []
            for instruction in instructions:
                callee = callee_of(instruction)
                if callee and callee in self.wanted and self.budget > 0:
                    results[instruction] = self._inline(b, instruction, callee)
                else:
                    b.emit(instruction)
            exits[block] = b.block
        if results:
            _rename_parents(function, exits)
            function.blocks[0].instructions[:0] = self.allocas
            replace_values(function, results)
            order_blocks(function)
            _merge_seams(function, self.seams)
        return _defined_callees(function)

    def _inline(self, b: Builder, call: Instruction, callee: Function) -> Value:
        b.model = call
        arguments = zip(callee.arguments, call.operands[1:], strict=True)
        blocks = self._copy(callee, {one: self._passed(b, one, value) for one, value in arguments}, call)
        b.jump(blocks[0])
        self.seams.add(blocks[0])
        b.function.blocks += blocks
        self.pending += reversed(blocks)
        after, returned = Block(), []
        for block in blocks:
            last = block.instructions[-1]
            if last.op == "ret":
                returned += [(value, block) for value in last.operands]
                last.op, last.operands, last.blocks = "br", [], [after]
        if len(returned) > 1:
            return b.merge(after, returned)
        b.enter(after)
        self.seams.add(after)
        return returned[0][0] if returned else Undef(call.type)

    def _passed(self, b: Builder, parameter: Argument, value: Value) -> Value:
        type = parameter.attributes.get("byval")
        if type is None:
            return value
        stated = int(parameter.attributes.get("align", 1))
        copy = Instruction("alloca", parameter.type, [], type, align=max(self.layout.align(type), stated))
        self.allocas.append(copy)
        copy_bytes(b, copy, value, self.layout.size(type), (copy.align, stated))
        return copy

    def _copy(self, callee: Function, values: dict[Value, Value], call: Instruction) -> list[Block]:
        """To a debugger all of the copy is the call, since our debug info knows nothing of inlining."""
        blocks = {block: Block(block.name) for block in callee.blocks}
        copies = []
        for block, twin in blocks.items():
            for instruction in (one for one in block.instructions if one.op not in DEBUG_RECORDS):
                copy = values[instruction] = instruction.copy(instruction.type, instruction.operands)
                copy.name = instruction.name
                if instruction.blocks:
                    copy.blocks = [blocks[one] for one in instruction.blocks]
                copy.location = copy.location and call.location
                is_static = copy.op == "alloca" and block is callee.blocks[0] and _has_constant_operands(copy)
                (self.allocas if is_static else twin.instructions).append(copy)
                copies.append(copy)
        for copy in copies:
            copy.operands = [values.get(value, value) for value in copy.operands]
        self.budget -= len(copies)
        return list(blocks.values())


def _merge_seams(function: Function, seams: set[Block]) -> None:
    """Join each to its parent, if it has just one."""
    parents = predecessors(function.blocks)
    homes: dict[Block, Block] = {}
    for block in function.blocks:
        if block in seams and len(parents[block]) == 1:
            home = homes[block] = homes.get(parents[block][0], parents[block][0])
            home.instructions[-1:] = block.instructions
    function.blocks = [block for block in function.blocks if block not in homes]
    _rename_parents(function, homes)


def _rename_parents(function: Function, renamed: dict[Block, Block]) -> None:
    for phi in phis_in(function.blocks):
        phi.blocks = [renamed.get(parent, parent) for parent in phi.blocks]


def _has_constant_operands(instruction: Instruction) -> bool:
    return all(isinstance(operand, Scalar) for operand in instruction.operands)
