"""Function bodies.

Most lines differ from an earlier one only in the names of their values and blocks. So the names are cut out, what is
left is parsed once, to a `Shape`, and each line is a copy of its shape with the names looked up.
"""

from __future__ import annotations

import re
from typing import Final

from spirvgen.diagnostics import CompileError
from spirvgen.frontend.llvm.instruction_parser import InstructionParser, Shape
from spirvgen.frontend.llvm.syntax import name_of
from spirvgen.ir.metadata import Reference
from spirvgen.ir.values import Block, Function, Instruction, Value

# LLVM breaks a switch, an invoke and a landingpad over several lines.
_CONTINUATION: Final = re.compile(r"\n  (?:  +(?![# ])|(?=\]))")
_NAME: Final = re.compile(r'(%(?:[-a-zA-Z0-9_$.]++|"[^"\n]*"))')
# It would make each line unlike any other. Only a few attachments follow it, and no string.
_LOCATION: Final = re.compile(r', !dbg ![0-9]+(?=[^"\n]{0,200}$)', re.MULTILINE)
_HOLE: Final = "\0"
_BATCH: Final = 1 << 16  # characters to cut up at a time, which bounds the memory for the pieces
_MOST_SHAPES: Final = 1 << 12  # likewise, where few lines are alike


class BodyReader:
    """Without `reuses_shapes` it parses every line, for tests to compare with."""

    def __init__(self, parser: InstructionParser, reuses_shapes: bool) -> None:
        self._parser = parser
        self._reuses_shapes = reuses_shapes
        self.has_locations = False  # whether any function may
        self._shapes: dict[str, Shape] = {}  # by a line without its names
        # These are of the function in hand.
        self._values: dict[str, Value] = {}
        self._blocks: dict[str, Block] = {}
        self._early_uses: list[tuple[list[Value], int, str]] = []  # operands, and which is yet to get what value

    def read(self, function: Function, argument_names: list[str], text: str) -> None:
        self._values = dict(zip(argument_names, function.arguments, strict=True))
        self._blocks, self._early_uses = {}, []
        if "\n   " in text or "\n  ]" in text:
            text = _CONTINUATION.sub(" ", text)
        if text[0] == " ":  # an unnamed entry block takes the number after the unnamed arguments
            function.blocks.append(self._block(f"%{len([name for name in argument_names if not name_of_local(name)])}"))
        start = 0
        while start < len(text):
            end = text.find("\n", start + _BATCH) + 1 or len(text)
            self._read_lines(function, text[start:end])
            start = end
        for operands, index, name in self._early_uses:
            operands[index] = self._values[name]

    def _read_lines(self, function: Function, text: str) -> None:
        outlines, names = self._cut_out_names(text)
        shapes, at = self._shapes, 0
        if len(shapes) > _MOST_SHAPES:
            shapes.clear()
        instructions = function.blocks[-1].instructions if function.blocks else []
        for line, outline in zip(text.split("\n"), outlines):  # noqa: B905 (`strict` is slow under mypyc)
            shape = shapes.get(outline)
            if shape is not None:
                instructions.append(self._copy(shape, line, names, at))
                at += len(shape.names)
            elif line:
                first, at = at, at + outline.count(_HOLE)
                if line[0] == " ":
                    shape = self._parse(function, line)
                    instructions.append(self._copy(shape, line, shape.names, 0))
                    # They differ if a string holds what looks like a name, or a value is named like a struct.
                    if shape.names == names[first:at] and self._reuses_shapes:
                        shapes[outline] = shape
                elif line[0] != ";":
                    function.blocks.append(self._block("%" + _label_of(line)))
                    instructions = function.blocks[-1].instructions

    def _cut_out_names(self, text: str) -> tuple[list[str], list[str]]:
        """Each line with holes for its names, and the names. That of a struct is part of the shape."""
        pieces: list[str] = _NAME.split(_LOCATION.sub("", text) if self.has_locations else text)
        names, structs = pieces[1::2], self._parser.struct_texts
        if not structs or structs.keys().isdisjoint(names):
            return _HOLE.join(pieces[::2]).split("\n"), names
        pieces[1::2] = [name if name in structs else _HOLE for name in names]
        return "".join(pieces).split("\n"), [name for name in names if name not in structs]

    def _parse(self, function: Function, line: str) -> Shape:
        try:
            return self._parser.shape_of(line)
        except CompileError as failure:
            failure.locate(function=function.name, instruction=line.strip())
            raise

    def _copy(self, shape: Shape, line: str, names: list[str], at: int) -> Instruction:
        """The line's own names start at `names[at]`."""
        operands, values = shape.operands.copy(), self._values
        for index, offset in shape.holes:
            value = values.get(names[at + offset])
            if value is None:
                self._early_uses.append((operands, index, names[at + offset]))
            else:
                operands[index] = value
        instruction = Instruction(shape.op, shape.type, operands, shape.payload, shape.flags, shape.align)
        instruction.origin = line
        instruction.attachments = shape.attachments
        if self.has_locations:
            instruction.location = location_in(line)
        if shape.labels:
            instruction.blocks = [self._block(names[at + offset]) for offset in shape.labels]
        if shape.has_result:
            name = names[at]
            values[name] = instruction
            if name[1] not in "0123456789":
                instruction.name = name_of(name)
        return instruction

    def _block(self, name: str) -> Block:
        block = self._blocks.get(name)
        if block is None:
            block = self._blocks[name] = Block(name_of_local(name))
        return block


def name_of_local(token: str) -> str:
    """A number is no name."""
    return "" if token[1].isdigit() else name_of(token)


def location_in(line: str) -> Reference | None:
    _, found, rest = line.rpartition(", !dbg !")
    return Reference(rest.partition(",")[0]) if found and '"' not in rest else None


def _label_of(line: str) -> str:
    return line[: line.index('"', 1) + 1 if line[0] == '"' else line.index(":")]
