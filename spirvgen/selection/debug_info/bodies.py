"""Lines and scopes inside a function. They go between its instructions as words that the selector only copies."""

from __future__ import annotations

from array import array
from typing import Final

from spirvgen.ir.metadata import Node
from spirvgen.ir.ops import DEBUG_RECORDS
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Block, Function, Instruction
from spirvgen.selection.debug_info.graph import Graph
from spirvgen.selection.debug_info.records import Records
from spirvgen.selection.debug_info.writer import Writer, number_in
from spirvgen.spirv import grammar
from spirvgen.spirv.sections import append

_LINE, _NO_LINE = grammar.opcode("OpLine"), grammar.opcode("OpNoLine")
_OPENING: Final = frozenset({"phi", "alloca"})  # nothing may come between these and their label
_MERGES: Final = frozenset({"selection", "loop"})  # nor between these and their branch


class Lines:
    """Says where each instruction was written, wherever that changes."""

    def __init__(self, writer: Writer, function: Function) -> None:
        self.writer = writer
        self.metadata = writer.job.module.metadata
        self.function = function
        self.words = array("I")  # what is to go before the next instruction
        self.line: tuple[int, int, int] | None = None

    def annotate(self) -> None:
        for block in self.function.blocks:
            instructions, block.instructions = block.instructions, []
            model = None
            self.enter(block)
            for instruction in instructions:
                if instruction.op in DEBUG_RECORDS:
                    self.record(instruction)
                    model = None
                    continue
                if instruction.op not in _OPENING:
                    origin = instructions[-1] if instruction.op in _MERGES else instruction
                    if model is None or origin.location != model.location:
                        model = origin
                        self.move_to(self.metadata.resolve(model.location))
                    if self.words:
                        block.instructions.append(Instruction("words", VOID, [], tuple(self.words)))
                        self.words = array("I")
                block.instructions.append(instruction)

    def enter(self, block: Block) -> None:
        self.line = None

    def record(self, record: Instruction) -> None:
        """Lines alone say nothing of variables."""

    def move_to(self, location: Node | None) -> None:
        """Line 0 is how LLVM says that there is none."""
        line = None
        if location and number_in(location, "line"):
            file = self.metadata.field(self.metadata.field(location, "scope"), "file")
            line = self.writer.file(file), number_in(location, "line"), number_in(location, "column")
        if line != self.line:
            self.line = line
            self.write_line()

    def write_line(self) -> None:
        append(self.words, _LINE if self.line else _NO_LINE, list(self.line or ()))


class Scopes(Lines):
    """Also says in which scope each instruction is, and what becomes of the variables."""

    def __init__(self, graph: Graph, function: Function, subprogram: Node) -> None:
        super().__init__(graph.writer, function)
        self.graph = graph
        self.subprogram = subprogram
        self.records = Records(graph, function)
        self.scope: tuple[int, ...] = ()
        self._owners: dict[int, Node | None] = {}

    def enter(self, block: Block) -> None:
        super().enter(block)
        self.scope = ()
        if block is self.function.blocks[0]:
            operands = self.graph.id_of(self.subprogram), self.function.id
            self.writer.instruction(self.words, "DebugFunctionDefinition", operands)

    def record(self, record: Instruction) -> None:
        parts = self.records.read(record)
        if parts and self._owner(parts[2]) is self.subprogram:
            variable, expression, location = parts
            self._enter_scope(location)
            self.records.write(self.words, record, variable, expression)

    def move_to(self, location: Node | None) -> None:
        self._enter_scope(location)
        super().move_to(location)

    def _enter_scope(self, location: Node | None) -> None:
        """Code that a pass brought in from another function has no call site to name, so it is this function's own."""
        graph, scope, call_site = self.graph, None, None
        if location and self._owner(location) is self.subprogram:
            scope, call_site = graph.lexical_scope(location), self.metadata.field(location, "inlinedAt")
        ids = (graph.id_of(scope), *filter(None, [graph.id_of(call_site)]))
        ids = ids if ids[0] else (graph.id_of(self.subprogram),)
        if ids != self.scope:
            self.scope = ids
            self.writer.instruction(self.words, "DebugScope", ids)

    def write_line(self) -> None:
        super().write_line()
        writer = self.writer
        if self.line:
            file, line, column = self.line[0], writer.number(self.line[1]), writer.number(self.line[2])
            source = writer.shared("DebugSource", file)
            writer.instruction(self.words, "DebugLine", (source, line, line, column, column))
        else:
            writer.instruction(self.words, "DebugNoLine", ())

    def _owner(self, location: Node) -> Node | None:
        """The function in which the location lies once all calls are inlined."""
        owners, path = self._owners, []
        node: Node | None = location
        while node and node.kind != "DISubprogram" and id(node) not in owners:
            owners[id(node)] = None  # which is the answer for a cycle
            path.append(id(node))
            node = self.metadata.field(node, "inlinedAt") or self.metadata.field(node, "scope")
        owner = owners.get(id(node), node)
        owners.update(dict.fromkeys(path, owner))
        return owner
