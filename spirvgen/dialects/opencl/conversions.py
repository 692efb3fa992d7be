"""`convert_*`, `vload*` and `vstore*`, whose names carry their options."""

from __future__ import annotations

from typing import Final

from spirvgen.dialects.call import Call, decorate, enumerant
from spirvgen.ir.constants import i32
from spirvgen.ir.types import BFLOAT, HALF, FloatType
from spirvgen.ir.values import Value

_ROUNDINGS: Final = {"_rte": "RTE", "_rtz": "RTZ", "_rtp": "RTP", "_rtn": "RTN"}


def convert(call: Call) -> Value:
    (value,), saturates = call.arguments, "_sat" in call.name
    from_float, to_float = isinstance(value.type.scalar, FloatType), isinstance(call.type.scalar, FloatType)
    if not (from_float or to_float):
        return _convert_integer(call, saturates)
    if value.type is call.type:
        return value
    if from_float and to_float:
        op = "fpext" if call.type.bits > value.type.bits else "fptrunc"
    elif from_float:
        op = "fptoui" if call.name.startswith("convert_u") else "fptosi"
    else:
        op = "uitofp" if call.is_unsigned() else "sitofp"
    result = call.builder.op(op, call.type, value)
    if call.name[-4:] in _ROUNDINGS and op != "fpext":
        decorate(result, "FPRoundingMode", _ROUNDINGS[call.name[-4:]])
    return decorate(result, "SaturatedConversion") if saturates and not to_float else result


def _convert_integer(call: Call, saturates: bool) -> Value:
    (value,), from_signed, to_signed = call.arguments, not call.is_unsigned(), not call.name.startswith("convert_u")
    if saturates and from_signed != to_signed:
        return call.emit("spirv.SatConvertSToU" if from_signed else "spirv.SatConvertUToS", [value])
    if saturates and call.type.bits < value.type.bits:
        return decorate(call.emit("spirv.{S}Convert", [value]), "SaturatedConversion")
    return call.builder.resize(value, call.type, from_signed)


def to_bfloat(call: Call) -> Value:
    if call.has("ConvertFToBF16INTEL"):
        return call.emit("spirv.ConvertFToBF16INTEL", call.arguments)
    return call.builder.bitcast(call.emit("fptrunc", call.arguments, call.type.with_scalar(BFLOAT)), call.type)


def from_bfloat(call: Call) -> Value:
    if call.has("ConvertBF16ToFINTEL"):
        return call.emit("spirv.ConvertBF16ToFINTEL", call.arguments)
    return call.emit("fpext", [call.builder.bitcast(call.arguments[0], call.type.with_scalar(BFLOAT))])


def _memory_operation(name: str, lanes: int) -> str:
    """Only vectors have an aligned form."""
    stem = name.rstrip("0123456789")
    return f"ocl.{stem}n" if lanes > 1 else "ocl." + stem.replace("a_half", "_half")


def vector_load(call: Call) -> Value:
    offset, pointer = call.arguments
    count = [i32(call.type.lanes)] * (call.type.lanes > 1)
    operands = [call.size(offset), pointer, *count]
    element = HALF if "half" in call.name else call.type.scalar
    return call.emit(_memory_operation(call.name, call.type.lanes), operands, pointees={1: element})


def vector_store(call: Call) -> Value:
    data, offset, pointer = call.arguments
    rounding = _ROUNDINGS.get(call.name[-4:])
    operands = [data, call.size(offset), pointer]
    operation = _memory_operation(call.name[:-4] if rounding else call.name, data.type.lanes)
    if rounding:
        operation, operands = f"{operation}_r", [*operands, enumerant("FPRoundingMode", rounding)]
    return call.emit(operation, operands, pointees={2: HALF if "half" in call.name else data.type.scalar})


FORMS = (convert, to_bfloat, from_bfloat, vector_load, vector_store)
