"""Operands: the names of values, constants and constant expressions."""

from __future__ import annotations

import struct
from typing import Any, Final

from spirvgen.frontend.llvm.syntax import SyntaxParser, string_of, unescape
from spirvgen.ir import values
from spirvgen.ir.constants import member, narrow_double
from spirvgen.ir.ops import CASTS, Payload
from spirvgen.ir.types import METADATA, FloatType, Type, vector_type
from spirvgen.ir.values import Assembly, Bytes, Composite, Expression, Foreign, Null, Scalar, Undef, Value

# Flags that only promise something which we have no way to pass on.
_UNUSED_FLAGS: Final = ("exact", "disjoint", "nneg", "samesign", "nusw", "weak", "inalloca", "swifterror")
FLAGS: Final = {**values.FLAG_NAMES, "fast": values.FAST, **dict.fromkeys(_UNUSED_FLAGS, 0)}
_CLOSING: Final = {"[": "]", "{": "}", "<": ">"}

Parsed = tuple[Type, list[Value], Payload]  # the result type, the operands and the payload


class Local(Value):
    """Stands for the value that has the line's name at `position`."""

    __slots__ = ("position",)

    def __init__(self, type: Type, position: int) -> None:
        Value.__init__(self, type)
        self.position = position


class OperandParser(SyntaxParser):
    def __init__(self) -> None:
        super().__init__()
        self.globals: dict[str, Value] = {}
        self.names: list[str] = []  # of the values and blocks that the line has named so far
        self._constants: dict[tuple[Any, ...], Value] = {}  # one object for each, so that it is computed once

    def flags(self) -> int:
        tokens, flags = self.tokens, 0
        while tokens[-1] in FLAGS:
            flags |= FLAGS[tokens.pop()]
        return flags

    def typed_value(self) -> Value:
        return self.value(self.type())

    def value(self, type: Type) -> Value:
        word = self.tokens.pop()
        if word[0] == "%":
            self.names.append(word)
            return Local(type, len(self.names) - 1)
        known = self._constants.get((type, word)) or self.globals.get(word)
        if known is not None:
            return known
        simple = None if type is METADATA else _simple_constant(type, word)
        if simple is not None:
            return self._constants.setdefault((type, word), simple)
        self.descend()
        compound = self._metadata_operand(word) if type is METADATA else self._compound_constant(type, word)
        self.depth -= 1
        return compound

    def operand_list(self) -> list[Value]:
        """Typed values, up to the end of the instruction or a closing parenthesis."""
        operands = []
        while self.tokens[-1][0] not in "!)":
            operands.append(self.value(self.type()))
        return operands

    # These read the same in an instruction and in a constant expression.

    def getelementptr(self) -> Parsed:
        indexed = self.type()
        operands = self.operand_list()
        type = operands[0].type
        for operand in operands:
            if operand.type.scalar is not operand.type:
                type = vector_type(type.scalar, operand.type.lanes)
        return type, operands, indexed

    def conversion(self) -> Parsed:
        operand = self.value(self.type())
        self.tokens.pop()
        return self.type(), [operand], None

    def like_first(self) -> Parsed:
        operands = self.operand_list()
        return operands[0].type, operands, None

    def extractelement(self) -> Parsed:
        operands = self.operand_list()
        return operands[0].type.scalar, operands, None

    def shufflevector(self) -> Parsed:
        *operands, mask = self.operand_list()
        picks = [member(mask, index) for index in range(mask.type.lanes)]
        lanes = tuple(pick.bits if isinstance(pick, Scalar) else -1 for pick in picks)
        return vector_type(operands[0].type.scalar, len(lanes)), operands, lanes

    def _metadata_operand(self, word: str) -> Value:
        if word[0] != "!":  # a value, wrapped
            self.tokens.append(word)
            return self.typed_value()
        inside = self.bracketed() if self.tokens[-1] in ("(", "{") else []
        return Foreign(METADATA, "metadata", " ".join([word, *inside]))

    def _compound_constant(self, type: Type, word: str) -> Value:
        if word in _CLOSING:
            return self._composite(type, word)
        if word in ("dso_local_equivalent", "no_cfi"):
            return self.value(type)
        if word == "asm":
            qualifiers = []
            while self.tokens[-1][0] != '"':
                qualifiers.append(self.tokens.pop())
            template, constraints = string_of(self.tokens.pop()), string_of(self.tokens.pop())
            return Assembly(type, template, constraints, "sideeffect" in qualifiers)
        if word in ("blockaddress", "ptrauth"):
            return Foreign(type, word, " ".join(self.bracketed()))
        flags = self.flags()
        if self.accept("inrange"):
            self.bracketed()
        self.tokens.pop()
        op = "ptrtoint" if word == "ptrtoaddr" else word
        _, operands, payload = _EXPRESSIONS.get(op, OperandParser.like_first)(self)
        self.tokens.pop()
        is_splat = op == "splat"
        made = Composite(type, operands * type.lanes) if is_splat else Expression(op, type, operands, payload, flags)
        return self._constants.setdefault((type, op, payload, flags, *operands), made)

    def _composite(self, type: Type, bracket: str) -> Value:
        is_packed = bracket == "<" and self.accept("{")
        operands = []
        while not self.accept("}" if is_packed else _CLOSING[bracket]):
            operands.append(self.typed_value())
        if is_packed:
            self.tokens.pop()
        return self._constants.setdefault((type, bracket, *operands), Composite(type, operands))


_EXPRESSIONS: Final = {
    **dict.fromkeys(CASTS, OperandParser.conversion),
    "getelementptr": OperandParser.getelementptr,
    "shufflevector": OperandParser.shufflevector,
}


def _simple_constant(type: Type, word: str) -> Value | None:
    """The constant that one token spells, if it does."""
    if word[0] in "-0123456789":
        return Scalar(type, _float_bits(type, word) if isinstance(type, FloatType) else int(word))
    if word in ("true", "false"):
        return Scalar(type, word == "true")
    if word in ("null", "zeroinitializer", "none"):
        return Null(type)
    if word in ("undef", "poison"):
        return Undef(type)
    return Bytes(type, unescape(word)) if word.startswith('c"') else None


def _float_bits(format: FloatType, word: str) -> int:
    if word[2] in "HRKLM":  # the bits in that very format; all else is written as a double
        return int(word[3:], 16)
    double = int(word, 16) if word[1] == "x" else int.from_bytes(struct.pack("<d", float(word)), "little")
    return narrow_double(double, format)
