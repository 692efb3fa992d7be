"""A module as assembly that `spirv-as` reads back to the same instructions."""

from __future__ import annotations

import struct
from typing import Final

from spirvgen.ir.constants import float_value
from spirvgen.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, FloatType
from spirvgen.spirv import grammar
from spirvgen.spirv.binary import MODULE

_FLOAT_FORMATS: Final = {
    (16,): HALF,
    (32,): FLOAT,
    (64,): DOUBLE,
    (16, grammar.get("FPEncoding", "BFloat16KHR").number): BFLOAT,
}


def disassemble(binary: bytes) -> str:
    module = MODULE.parse(binary)
    instructions = [(grammar.get("Op", one.opcode), list(one.operands)) for one in module.instructions]
    extensions = {_take_string(words[::-1]) for entry, words in instructions if entry.name == "OpExtension"}
    disassembler = _Disassembler(extensions)
    version = grammar.version_text(module.header.version)
    header = ["; SPIR-V", f"; Version: {version}", f"; Bound: {module.header.bound}"]
    return "\n".join([*header, *(disassembler.line(entry, words) for entry, words in instructions), ""])


def _take_string(words: list[int]) -> str:
    data = bytearray()
    while not data or data[-1]:
        data += struct.pack("<I", words.pop())
    return data.rstrip(b"\0").decode(errors="surrogateescape")


class _Disassembler:
    def __init__(self, extensions: set[str]) -> None:
        self.extensions = extensions
        self.instruction_sets: dict[int, str] = {}
        # For a numeric type and for each value of it: the width, and the format if it is a float.
        self.numbers: dict[int, tuple[int, FloatType | None]] = {}

    def line(self, entry: grammar.Entry, words: list[int]) -> str:
        self._learn(entry, words)
        texts = self._operands(entry, words)
        result = texts.pop(entry.operands.index("IdResult")) + " =" if "IdResult" in entry.operands else ""
        return " ".join([f"{result:>9}", self._spelling(entry), *texts])

    def _learn(self, entry: grammar.Entry, words: list[int]) -> None:
        if entry.name == "OpExtInstImport":
            self.instruction_sets[words[0]] = _take_string(words[:0:-1])
        elif entry.name in ("OpTypeInt", "OpTypeFloat"):
            format = _FLOAT_FORMATS.get(tuple(words[1:])) if entry.name == "OpTypeFloat" else None
            self.numbers[words[0]] = words[1], format
        elif entry.operands[:1] == ("IdResultType",) and words[0] in self.numbers:
            self.numbers[words[1]] = self.numbers[words[0]]

    def _operands(self, entry: grammar.Entry, words: list[int]) -> list[str]:
        """Both `kinds` and `rest` run backwards, and an operand may put the kinds of its parameters next."""
        kinds, rest, texts = list(reversed(entry.operands)), words[::-1], []
        while rest:
            kind = kinds[-1][:-1] if kinds[-1][-1] == "*" else kinds.pop().rstrip("?")
            category = grammar.CATEGORIES[kind]
            if " " in category:
                first, second = category.split()
                kinds += [second, "LiteralContextDependentNumber" if entry.name == "OpSwitch" else first]
            elif category == "Id":
                texts.append(f"%{rest.pop()}")
            elif kind == "LiteralString":
                texts.append('"' + _take_string(rest).replace("\\", "\\\\").replace('"', '\\"') + '"')
            elif kind == "LiteralContextDependentNumber":  # the first word is its type, or a switch's selector
                texts.append(_number(rest, *self.numbers[words[0]]))
            elif kind == "LiteralFloat":
                texts.append(_number(rest, 32, FLOAT))
            elif kind == "LiteralSpecConstantOpInteger":
                inner = grammar.get("Op", rest.pop())
                texts.append(inner.name.removeprefix("Op"))
                kinds = list(reversed(inner.operands[2:]))
            elif kind == "LiteralExtInstInteger" and grammar.has_table(self.instruction_sets[words[2]]):
                inner = grammar.get(self.instruction_sets[words[2]], rest.pop())
                texts.append(inner.name)
                kinds += reversed(inner.operands)
            elif category == "Literal":
                texts.append(str(rest.pop()))
            else:
                word = rest.pop()
                named = grammar.bits_of(kind, word) if category == "BitEnum" and word else [grammar.get(kind, word)]
                texts.append("|".join(map(self._spelling, named)))
                kinds += reversed([kind for enumerant in named for kind in enumerant.operands])
        return texts

    def _spelling(self, entry: grammar.Entry) -> str:
        """The name with the vendor suffix of the extension that the module declares for it."""
        if not entry.aliases:
            return entry.name
        vendors = tuple(map(grammar.vendor, self.extensions.intersection(grammar.enabling_extensions(entry))))
        return next((name for name in (entry.name, *entry.aliases) if name.endswith(vendors)), entry.name)


def _number(rest: list[int], width: int, format: FloatType | None) -> str:
    words = [rest.pop() for _ in range(0, width, 32)]
    bits = sum(word << 32 * place for place, word in enumerate(words))
    if width > 64:  # too wide for spirv-as, but as raw words
        return " ".join(f"!{word:#x}" for word in words)
    return str(bits) if format is None else _float(bits, format)


def _float(bits: int, format: FloatType) -> str:
    value = float_value(bits, format)
    if bits & format.infinity == format.infinity:  # spirv-as spells infinity and NaN by the exponent past the last
        digits = -(-format.fraction_bits // 4)
        fraction = f"{bits % (1 << format.fraction_bits) << 4 * digits - format.fraction_bits:0{digits}x}".rstrip("0")
        return f"{'-' * (bits >= format.sign_bit)}0x1{'.' * bool(fraction)}{fraction}p+{format.bias + 1}"
    if value and not bits & format.infinity:
        return value.hex()  # a denormal in decimal counts as underflow
    return f"{value:.9g}" if format is FLOAT else repr(value).removesuffix(".0")
