"""Replacing instructions and globals, in one sweep."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Final

from spirvgen.diagnostics import CompileError, Diagnostic
from spirvgen.ir import values
from spirvgen.ir.blame import blame
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import leaves, substitute
from spirvgen.ir.ops import TERMINATORS
from spirvgen.ir.values import (
    Alias,
    Block,
    Compound,
    Function,
    Global,
    Instruction,
    Module,
    Undef,
    Value,
    Variable,
    phis_in,
)

ABOUT_THE_RESULT: Final = frozenset({"spirv.Decorations", "spirv.DecorationCacheControlINTEL", "fpmath"})  # attachments


class Rewriter(Builder):
    """Rebuilds a function whose blocks are in dominance order, handing each instruction to `visit`.

    `visit` emits the instruction or builds something else in its place, branches and loops included, and returns the
    value that later instructions are to use. It sees operands that are already replaced, except in a phi: those may be
    defined further on, so `finish_phi` deals with them at the end. An instruction that `visit` refuses
    becomes undefined, and the sweep goes on; `run` then raises all the errors.

    If `ops` is given, an instruction of any other operation stays, without a visit.
    """

    def __init__(self, function: Function, ops: Collection[str] | None = None) -> None:
        super().__init__(function)
        self.visited = None if ops is None else frozenset(ops)
        self.replaced: dict[Value, Value] = {}
        self.exits: dict[Block, Block] = {}  # where control now leaves each block that was split
        self.errors: list[Diagnostic] = []

    def visit(self, instruction: Instruction) -> Value:
        return self.emit(instruction)

    def begin(self) -> None:
        """Called at the top of the entry block."""

    def finish_phi(self, phi: Instruction) -> None:
        if self.replaced:
            phi.operands = [self.replaced.get(value, value) for value in phi.operands]
        if self.exits:
            phi.blocks = [self.exits.get(parent, parent) for parent in phi.blocks]

    def convert_incoming(self, phi: Instruction, convert: Callable[[Value], Value]) -> None:
        """For `finish_phi`. What `convert` builds goes at the end of the block that the operand comes from."""
        self.model, converted = phi, dict[Block, Value]()
        for value, parent in zip(phi.operands, phi.blocks, strict=True):
            if parent not in converted:
                self.block, terminator = parent, parent.instructions.pop()
                converted[parent] = convert(value)
                parent.instructions.append(terminator)
        phi.operands = [converted[parent] for parent in phi.blocks]

    def run(self) -> None:
        blocks, self.function.blocks = self.function.blocks, []
        phis = phis_in(blocks)
        for block in blocks:
            instructions, block.instructions = block.instructions, []
            self.enter(block)
            if block is blocks[0]:
                self.begin()
            self._sweep(instructions)
            if self.block is not block:
                self.exits[block] = self.block
        for phi in phis:
            self.finish_phi(phi)
        observed = self.function.observed
        observed.update({marker: self.replaced[value] for marker, value in observed.items() if value in self.replaced})
        if self.errors:
            raise CompileError(*self.errors)

    def _sweep(self, instructions: list[Instruction]) -> None:
        replaced, plain, visited = self.replaced, values.NO_ATTACHMENTS, self.visited
        for instruction in instructions:
            if replaced:
                for operand in instruction.operands:
                    if operand in replaced and instruction.op != "phi":
                        instruction.operands = [replaced.get(value, value) for value in instruction.operands]
                        break
            if visited is not None and instruction.op not in visited:
                self.block.instructions.append(instruction)
                continue
            self.model, block = instruction, self.block
            try:
                if instruction.attachments is plain or ABOUT_THE_RESULT.isdisjoint(instruction.attachments):
                    result = self.visit(instruction)
                else:
                    result = self._visit_decorated(instruction)
            except CompileError as failure:
                result = self._refuse(instruction, block, failure)
            if result is not instruction:
                replaced[instruction] = result
                if isinstance(result, Instruction) and not result.name:
                    result.name = instruction.name

    def _refuse(self, instruction: Instruction, block: Block, failure: CompileError) -> Value:
        """Drop any control flow that was begun for it in `block`, so that the sweep can go on from there."""
        self.errors += blame(self.model, failure).diagnostics
        while self.function.blocks[-1] is not block:
            self.function.blocks.pop()
        self.block = block
        if block.instructions and block.instructions[-1].op in TERMINATORS:
            block.instructions.pop()
        if instruction.op in TERMINATORS:
            block.instructions.append(instruction)
        return Undef(instruction.type)

    def _visit_decorated(self, instruction: Instruction) -> Value:
        """Where several new instructions take its place, only the last stands for its result."""
        stated, block, count = instruction.attachments, self.block, len(self.block.instructions)
        self.model = instruction.copy(instruction.type, [])
        self.model.attachments = {kind: node for kind, node in stated.items() if kind not in ABOUT_THE_RESULT}
        result = self.visit(instruction)
        built = self.block.instructions[count if self.block is block else 0 :]
        if built and all(one.attachments is not stated for one in built):
            built[-1].attachments = stated
        return result


Rule = Callable[[Builder, Instruction], Value | None]


class _Substitution(Rewriter):
    def __init__(self, function: Function, rule: Rule, ops: Collection[str] | None) -> None:
        super().__init__(function, ops)
        self.rule = rule

    def visit(self, instruction: Instruction) -> Value:
        return self.rule(self, instruction) or self.emit(instruction)


def rewrite(function: Function, rule: Rule, ops: Collection[str] | None = None) -> None:
    """Replace each instruction, or each of `ops`, by what `rule` builds for it. Where that is None, it stays."""
    _Substitution(function, rule, ops).run()


def replace_constants(module: Module, replacements: Mapping[Value, Value]) -> None:
    """Replace globals wherever they are used, inside other constants too."""

    def replace(value: Value) -> Value:
        return replacements.get(value, value)

    if not replacements:
        return
    for variable in module.variables:
        if variable.initializer:
            variable.initializer = substitute(variable.initializer, replace)
    for function in module.functions:
        for instruction in function.instructions():
            if any(value in replacements or isinstance(value, Compound) for value in instruction.operands):
                instruction.operands = [substitute(value, replace) for value in instruction.operands]


def globals_used_by(symbol: Value) -> list[Value]:
    """The globals that a function's instructions, a variable's initializer or an alias name."""
    used: list[Value] = []
    if isinstance(symbol, Function):
        used = symbol.constant_operands()
    elif isinstance(symbol, Variable) and symbol.initializer:
        used = [symbol.initializer]
    elif isinstance(symbol, Alias):
        used = [symbol.aliasee]
    return [leaf for leaf in leaves(used) if isinstance(leaf, Global)]
