"""Strings, numbers and debug instructions, kept within what SPIR-V can hold."""

from __future__ import annotations

import re
from array import array
from collections.abc import Sequence
from typing import Final

from spirvgen.driver.job import Job
from spirvgen.ir.metadata import Node
from spirvgen.ir.types import VOID
from spirvgen.spirv import grammar
from spirvgen.spirv.sections import append

_EXT_INST: Final = grammar.opcode("OpExtInst")
_LONGEST_STRING: Final = 16_000  # characters, so under the 65,535 bytes that any consumer takes
_MOST_OPERANDS: Final = 65_000  # a little under what one instruction holds; even, since some come in pairs
_ABSOLUTE: Final = re.compile(r"[/\\]|[A-Za-z]:[/\\]")


def number_in(node: Node, field: str) -> int:
    """0, for unknown, unless the field is a number that fits a word: a wider constant would need a capability."""
    number = node.fields.get(field)
    return number if isinstance(number, int) and 0 <= number < 1 << 32 else 0


def text_in(node: Node | None, field: str) -> str:
    text = node.fields.get(field) if node else None
    return text if isinstance(text, str) else ""


def path_of(file: Node | None) -> str:
    name, folder = text_in(file, "filename"), text_in(file, "directory")
    return f"{folder.rstrip('/')}/{name}" if name and folder and not _ABSOLUTE.match(name) else name


INSTRUCTION_SET = "NonSemantic.Shader.DebugInfo.100"


class Writer:
    """A `str` operand stands for its `OpString`. Every other one is an id."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.sections = job.emission.sections
        self.number = job.emission.registry.number
        self._strings: dict[str, int] = {}
        self._files: dict[int, int] = {}
        self._shared: dict[tuple[int | str, ...], int] = {}
        self._dropped: set[str] = set()

    def drop(self, what: str) -> None:
        """Warn, once for each kind of fault."""
        if what not in self._dropped:
            self._dropped.add(what)
            self.job.warn("debug-info", f"dropped the debug info of {what}")

    def string(self, text: str) -> int:
        if text not in self._strings:
            id = self._strings[text] = self.sections.new_id()
            utf8 = text[:_LONGEST_STRING].replace("\0", " ").encode(errors="replace").decode()
            self.sections.emit(self.sections.sources, "OpString", id, utf8)
        return self._strings[text]

    def file(self, file: Node | None) -> int:
        """The string with the path of a `DIFile`."""
        if id(file) not in self._files:
            self._files[id(file)] = self.string(path_of(file))
        return self._files[id(file)]

    def source(self, file: Node | None) -> int:
        return self.shared("DebugSource", self.file(file))

    def void(self) -> int:
        return self.job.emission.registry.type(VOID)

    def enumerant(self, table: str, name: str) -> int:
        return self.number(grammar.get(table, name).number)

    def instruction(self, section: array[int], name: str, operands: Sequence[int | str]) -> int:
        if len(operands) > _MOST_OPERANDS:
            self.drop(f"what a {name} has no room for")
        words = [self.string(one) if isinstance(one, str) else one for one in operands[:_MOST_OPERANDS]]
        void, result = self.void(), self.sections.new_id()
        number = grammar.get(INSTRUCTION_SET, name).number
        append(section, _EXT_INST, [void, result, self.sections.instruction_set(INSTRUCTION_SET), number, *words])
        return result

    def declare(self, name: str, *operands: int | str) -> int:
        """An instruction outside all functions, which is distinct from any other that looks the same."""
        return self.instruction(self.sections.globals, name, operands)

    def shared(self, name: str, *operands: int | str) -> int:
        """Like `declare`, for an instruction that means nothing but its operands."""
        key = (name, *operands)
        if key not in self._shared:
            self._shared[key] = self.declare(name, *operands)
        return self._shared[key]
