"""A module's debug info as spirv-dis shows it, with every id replaced by what it stands for."""

import re
from typing import NamedTuple

import spirvgen
from tools import module_checks

FULL = spirvgen.Target(extensions=["SPV_KHR_non_semantic_info"])

_LINE = re.compile(r"(?:(%\d+) = )?(Op\w+) ?(.*)")


class Entry(NamedTuple):
    """An operand is a string, a constant's number, another entry, or else the text that spirv-dis gives."""

    op: str
    operands: tuple

    def __getitem__(self, index):
        return self.operands[index]


class Described:
    def __init__(self, binary):
        self.entries = []
        meanings = {}
        for result, op, rest in _LINE.findall(module_checks.disassemble(binary)):
            words = rest.split()
            if op == "OpExtInst" and words[2].startswith("Debug"):
                op, words = words[2], words[3:]
            entry = Entry(op, tuple(meanings.get(word, word) for word in words))
            self.entries.append(entry)
            is_integer = op == "OpConstant" and entry[0].op == "OpTypeInt"
            meanings[result] = rest[1:-1] if op == "OpString" else int(words[1]) if is_integer else entry

    def all(self, op):
        return [entry for entry in self.entries if entry.op == op]

    def named(self, op, name):
        return next(entry for entry in self.all(op) if entry[0] == name)

    def type_of(self, variable):
        return spelled(self.named("DebugLocalVariable", variable)[1])

    def code(self):
        """What is left without debug info: the capabilities, and the operations in functions."""
        ops = [entry.op for entry in self.entries]
        kept = [op for op in ops[ops.index("OpFunction") :] if not op.startswith(("Debug", "OpLine", "OpNoLine"))]
        return self.all("OpCapability"), kept


def spelled(type):
    """A debug type on one line."""
    match type.op:
        case "DebugTypePointer":
            return f"{spelled(type[0])} *{type[1]}"
        case "DebugTypeQualifier":
            return f"{spelled(type[0])} {['const', 'volatile', 'restrict', 'atomic'][type[1]]}"
        case "DebugTypeArray":
            return f"[{type[1]}]{spelled(type[0])}"
        case "DebugTypeVector":
            return f"<{type[1]}>{spelled(type[0])}"
        case "DebugTypedef":
            return f"{type[0]}={spelled(type[1])}"
        case "DebugTypeComposite":
            members = [f"{one[0]}@{one[5]}: {spelled(one[1])}" for one in type.operands[9:]]
            return f"{type[0]}{{{', '.join(members)}}}"
    return type[0]
