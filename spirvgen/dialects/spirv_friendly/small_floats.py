"""`__builtin_spirv_Convert<From>To<To>`: conversions of formats that LLVM lacks, which the IR holds as integers."""

from __future__ import annotations

import re
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.dialects.call import Call, decorate
from spirvgen.ir.types import BFLOAT, HALF, FloatType, TargetType, Type, int_type, target_type, vector_type
from spirvgen.ir.values import Value

_INT4: Final = int_type(4)
_FORMATS: Final[dict[str, Type]] = {
    "FP16": HALF,
    "BF16": BFLOAT,
    "E4M3": FloatType("e4m3", 8, 3),
    "E5M2": FloatType("e5m2", 8, 2),
    "Int4": _INT4,
}
_FORMAT: Final = "|".join(_FORMATS)
_NAME: Final = re.compile(f"__builtin_spirv_(Clamp)?Convert({_FORMAT})To({_FORMAT})(?:EXT|INTEL)")


def _holding(bits: Type, format: Type) -> Type:
    """The values of `format` that `bits` holds: an integer may pack several."""
    if isinstance(bits, TargetType):
        return target_type(bits.name, [format], bits.numbers)
    lanes = bits.bits * bits.lanes // format.bits
    return vector_type(format, lanes) if lanes > 1 else format


def convert(call: Call, name: str) -> Value:
    found = _NAME.fullmatch(name)
    if found is None or len(call.arguments) != 1:
        raise unsupported(f"the builtin {name}")
    source, result = _FORMATS[found[2]], _FORMATS[found[3]]
    for format in (
        one for one in (source, result) if one in (_INT4, BFLOAT)
    ):  # or `expand` would take the operand apart
        call.context.requirements.capability("Int4TypeINTEL" if format is _INT4 else "BFloat16TypeKHR", name)
    value = _reinterpret(call, call.arguments[0], _holding(call.arguments[0].type, source))
    op = "spirv.ConvertSToF" if source is _INT4 else "spirv.ConvertFToS" if result is _INT4 else "spirv.FConvert"
    converted = call.emit(op, [value], _holding(call.type, result))
    if found[1]:
        decorate(converted, "SaturatedConversion" if result is _INT4 else "SaturatedToLargestFloat8NormalConversionEXT")
    return _reinterpret(call, converted, call.type)


def _reinterpret(call: Call, value: Value, type: Type) -> Value:
    return value if value.type is type else call.emit("spirv.Bitcast", [value], type)
