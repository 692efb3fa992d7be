"""A module under construction: a flat array of words for each section of the logical layout."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Callable, Sequence
from typing import Any, Final

from spirvgen.diagnostics import error
from spirvgen.spirv import grammar
from spirvgen.spirv.requirements import Requirements

MAX_INSTRUCTION_WORDS: Final = 0xFFFF
_STRINGS: Final = ("UserSemantic", "UserTypeGOOGLE")  # the decorations that have an instruction of their own
_LONGEST_NAME: Final = 1024  # names are only for people


def string_words(text: str) -> tuple[int, ...]:
    data = text.encode(errors="surrogateescape")
    if b"\0" in data:
        raise error("limit", f"the string {text!r} holds a NUL, which would end it in SPIR-V")
    return struct.unpack(f"<{len(data) // 4 + 1}I", data + bytes(4 - len(data) % 4))


def number_words(bits: int, width: int) -> list[int]:
    return [bits >> shift & 0xFFFFFFFF for shift in range(0, width, 32)]


def first_word(opcode: int, following: int) -> int:
    if following >= MAX_INSTRUCTION_WORDS:
        name = grammar.get("Op", opcode).name
        raise error("limit", f"an {name} needs {following + 1} words, and SPIR-V allows {MAX_INSTRUCTION_WORDS}")
    return (following + 1) << 16 | opcode


def append(section: array[int], opcode: int, words: list[int]) -> None:
    section.fromlist([first_word(opcode, len(words)), *words])


class Sections:
    def __init__(self, requirements: Requirements, keep_names: bool) -> None:
        self.requirements = requirements
        self.keep_names = keep_names
        self.bound = 1  # the next id
        self.workgroup_size = 0  # the constant that is marked as that builtin, if one is
        self.source_file = 0  # the string that names it, if debug info does
        self.capabilities = array("I")
        self.extensions = array("I")
        self.imports = array("I")
        self.memory_model = array("I")
        self.entry_points = array("I")
        self.execution_modes = array("I")
        self.sources = array("I")
        self.names = array("I")
        self.annotations = array("I")
        self.globals = array("I")
        self.declarations = array("I")
        self.definitions = array("I")
        # These wait for the final version.
        self.kernels: list[tuple[int, str, list[int], list[int]]] = []  # id, name, inputs, other variables
        self.hints: dict[str, list[int]] = {}  # for a decoration, the ids that get it if it costs nothing
        self._decorations: dict[tuple[Any, ...], list[int]] = {}  # the words of each, for some id
        self._enumerants: dict[tuple[str, str | int], list[grammar.Entry]] = {}
        self._instruction_sets: dict[str, int] = {}

    def in_order(self) -> list[array[int]]:
        return [
            *(self.capabilities, self.extensions, self.imports, self.memory_model, self.entry_points),
            *(self.execution_modes, self.sources, self.names, self.annotations, self.globals),
            *(self.declarations, self.definitions),
        ]

    def new_id(self) -> int:
        self.bound += 1
        return self.bound - 1

    def emit(self, section: array[int], name: str, *operands: Any) -> None:
        """Append an instruction, and require it and each enumerant in it. See `operand_words`."""
        entry = self.requirements.require("Op", name)
        append(section, entry.number, self.operand_words(entry, operands))

    def operand_words(
        self, entry: grammar.Entry, operands: Sequence[Any], skip: int = 0, id_of: Callable[[Any], int] | None = None
    ) -> list[int]:
        """The words of the operands of `entry` after the first `skip`, as the grammar describes them.

        An enumerant is a name or a number, and a string is a `str`. An id or another literal is a number, or an
        IR value, of which the grammar wants either the `id_of` or the constant's `bits`.
        """
        words: list[int] = []
        pending = list(entry.operands[skip:])
        pending.reverse()
        for operand in operands:
            if not pending:
                raise error("operands", f"{entry.name} has too many operands")
            kind = grammar.kind(pending[-1])
            if not kind.is_repeated:
                pending.pop()
            if kind.second:
                pending.append(kind.second)
            if kind.category == "Id":
                words.append(operand if id_of is None else id_of(operand))
            elif kind.name == "LiteralString":
                if not isinstance(operand, str):
                    raise error("operands", f"an operand of {entry.name} must be a string")
                words += string_words(operand)
            elif kind.category == "Literal":
                words.append(_literal(entry, operand))
            else:
                key = operand if isinstance(operand, str) else _literal(entry, operand)
                words.append(0)
                for enumerant in reversed(self.enumerants(kind.name, key)):
                    words[-1] += enumerant.number
                    pending += enumerant.operands[::-1]
        if pending and grammar.kind(pending[-1]).is_needed:
            raise error("operands", f"{entry.name} has too few operands")
        return words

    def enumerants(self, kind: str, key: str | int) -> list[grammar.Entry]:
        """Those that a name, a number or a mask stands for, each required."""
        known = self._enumerants.get((kind, key))
        if known is not None:
            return known
        keys = [key]
        if isinstance(key, int) and grammar.CATEGORIES[kind] == "BitEnum":
            keys = [1 << bit for bit in range(key.bit_length()) if key >> bit & 1]
        for one in keys:
            if grammar.find(kind, one) is None:
                raise error("operands", f"{key} is no {kind}")
        return self._enumerants.setdefault((kind, key), [self.requirements.require(kind, one) for one in keys])

    def decorate(self, id: int, *decoration: Any) -> None:
        known = self._decorations.get(decoration)
        if known is None:
            start, name = len(self.annotations), "OpDecorateString" if decoration[0] in _STRINGS else "OpDecorate"
            self.emit(self.annotations, name, id, *decoration)
            self._decorations[decoration] = self.annotations[start:].tolist()
        else:
            known[1] = id
            self.annotations.fromlist(known)

    def name(self, id: int, name: str) -> None:
        if name and self.keep_names:
            append(self.names, _OP_NAME, [id, *string_words(name[:_LONGEST_NAME].replace("\0", " "))])

    def instruction_set(self, name: str) -> int:
        if name not in self._instruction_sets:
            self._instruction_sets[name] = self.new_id()
            self.emit(self.imports, "OpExtInstImport", self._instruction_sets[name], name)
        return self._instruction_sets[name]


_OP_NAME: Final = grammar.opcode("OpName")


def _literal(entry: grammar.Entry, operand: Any) -> int:
    number = operand if isinstance(operand, int) else getattr(operand, "bits", None)
    if not isinstance(number, int):
        raise error("operands", f"an operand of {entry.name} must be a constant number")
    return number & 0xFFFFFFFF
