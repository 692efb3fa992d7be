"""`printf` through the validation layers, for a host that gives no buffer to print into."""

from __future__ import annotations

import re
from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.constants import zero
from spirvgen.ir.literals import bytes_at
from spirvgen.ir.types import FLOAT, I32, I64, VOID, FloatType, PointerType
from spirvgen.ir.values import Foreign, Instruction, Value

DEBUG_EXTENSION: Final = "SPV_KHR_non_semantic_info"
# The layers know no flags.
_CONVERSION: Final = re.compile(r"%%|%[-+ #]*([0-9.]*)(?:v([0-9]+))?(?:hh|hl|h|l)?([a-zA-Z])")
_LETTERS: Final = {"c": "u", "p": "x"}


def _literal(pointer: Value) -> str:
    """The layers can't follow a pointer."""
    data = bytes_at(pointer)
    return "(string)" if data is None else data.decode(errors="replace")


def debug_printf(x: Expander, call: Instruction) -> Value:
    arguments, passed = iter(call.operands[1:]), []

    def convert(found: re.Match[str]) -> str:
        """Strings go into the format. Vectors go lane by lane, and numbers as 32 bits but for long integers."""
        value = None if found[0] == "%%" else next(arguments, None)
        if value is None or found[3] == "s":
            return "%%" if value is None else _literal(value).replace("%", "%%")
        if isinstance(value.type, PointerType):
            value = x.cast("ptrtoint", value, I64)
        is_float, letter = isinstance(value.type.scalar, FloatType), _LETTERS.get(found[3], found[3])
        is_long = value.type.bits == 64 and not is_float
        integer = I64 if is_long else I32
        for lane in x.lanes(value):
            passed.append(x.resize_float(lane, FLOAT) if is_float else x.resize(lane, integer, letter in "di"))
        return ",".join([f"%{found[1]}{'l' * is_long}{letter}"] * value.type.lanes)

    format = Foreign(VOID, "string", _CONVERSION.sub(convert, _literal(call.operands[0])))
    x.job.requirements.extension(DEBUG_EXTENSION, "printf")
    x.op("printf.DebugPrintf", VOID, format, *passed)
    return zero(call.type)


RULES: Final[dict[str, Rule]] = {"ocl.printf": debug_printf}
