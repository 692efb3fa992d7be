"""`spirv.*` and the extended instructions, which need no rule of their own: the grammar describes them."""

from __future__ import annotations

from typing import Any, Final

from spirvgen.diagnostics import error
from spirvgen.driver.job import Job
from spirvgen.ir.ops import OPS
from spirvgen.ir.types import CONSTANT, VOID, space_of
from spirvgen.ir.values import Instruction, Scalar
from spirvgen.spirv.operand_capabilities import operand_capability
from spirvgen.spirv.sections import first_word
from spirvgen.tablegen_data.selected_opcodes import INSTRUCTION_SETS, TAKING_A_TYPE

_ID: Final = -1  # which no literal is


class _Encoding:
    """What the grammar makes of one instruction. It serves for any other with the same types and literals."""

    def __init__(self, job: Job, instruction: Instruction) -> None:
        requirements, sections = job.requirements, job.emission.sections
        family, name, _ = OPS[instruction.op]
        self.takes_a_type = name in TAKING_A_TYPE
        self.has_type = self.has_id = True
        self.head: list[int] = []  # the words between the result and the operands
        if family == "spirv":
            types = [operand.type for operand in instruction.operands]
            requirements.capability(operand_capability(name, instruction.type, types), f"this Op{name}")
            entry = requirements.require("Op", f"Op{name}")
            self.has_type, self.has_id = "IdResultType" in entry.operands, "IdResult" in entry.operands
            opcode, skip = entry.number, self.has_type + self.has_id
            if not skip and instruction.type is not VOID:
                raise error("operands", f"{entry.name} has no result, but the call has the type {instruction.type}")
        else:
            entry = requirements.require(INSTRUCTION_SETS[family], name)
            self.head = [sections.instruction_set(entry.table), entry.number]
            opcode, skip = requirements.require("Op", "OpExtInst").number, 0
        if name == "printf" and space_of(instruction.operands[0].type) != CONSTANT:
            use = "a printf format that is neither in the constant address space nor a string literal"
            requirements.extension("SPV_EXT_relaxed_printf_string_address_space", use)
        self.operands = sections.operand_words(entry, instruction.operands, skip, _as_id)
        self.literals = [(index, word) for index, word in enumerate(self.operands) if word != _ID]
        self.first_word = first_word(opcode, self.has_type + self.has_id + len(self.head) + len(self.operands))

    def fits(self, instruction: Instruction) -> bool:
        for index, word in self.literals:
            operand = instruction.operands[index]
            if not isinstance(operand, Scalar) or operand.bits != word:
                return False
        return True


def _as_id(operand: object) -> int:
    return _ID


class Builtins:
    def __init__(self, job: Job, words: list[int]) -> None:
        self.job, self.words = job, words
        self.encodings: dict[tuple[Any, ...], _Encoding] = {}

    def select(self, instruction: Instruction) -> None:
        job, operands = self.job, instruction.operands
        signature: list[object] = [instruction.op, instruction.type]
        for operand in operands:
            signature.append(operand.type)
        encoding, words = self.encodings.get(tuple(signature)), self.words
        if encoding is None or (encoding.literals and not encoding.fits(instruction)):
            encoding = self.encodings[tuple(signature)] = _Encoding(job, instruction)
        words.append(encoding.first_word)
        if encoding.has_type:
            words.append(instruction.type_id)
        if encoding.has_id:
            words.append(instruction.id)
        words += encoding.head
        for index, word in enumerate(encoding.operands):
            if word != _ID:
                words.append(word)
            elif encoding.takes_a_type:
                words.append(job.emission.registry.type(operands[index].type))
            else:
                words.append(operands[index].id or job.emission.registry.constant(operands[index]))
