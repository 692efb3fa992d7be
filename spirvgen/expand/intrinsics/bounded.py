"""`llvm.fpbuiltin.*`, from Intel's compilers: math with a bound on its error, in the call's attributes."""

from __future__ import annotations

import math
import re
import struct
from functools import partial
from typing import Final

from spirvgen.diagnostics import error, unsupported
from spirvgen.driver.quirks import Api
from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.ops import FLOAT_BINARY
from spirvgen.ir.types import DOUBLE, FLOAT, VOID, FloatType, IntType, PointerType
from spirvgen.ir.values import AFN, Instruction, Value
from spirvgen.tablegen_data.accuracy import ULPS

_BOUND: Final = "fpbuiltin-max-error"
_DECORATION: Final = "FPMaxErrorDecorationINTEL"
_WITH_TWO: Final = frozenset({*FLOAT_BINARY, "atan2", "hypot", "pow"})
_ROUNDED_FROM_WIDER: Final = 0.51  # half an ulp, and the error in a type with at least 13 more bits


def _bound(call: Instruction) -> float:
    text = call.argument_attributes[-1].get(_BOUND) if call.argument_attributes else None
    if text is not None and not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?f?", text):
        raise error("operands", f'"{_BOUND}" must be a number of ulp, but is "{text}"')
    return math.inf if text is None else float(text.removesuffix("f"))


def _check_types(call: Instruction, name: str) -> None:
    """LLVM itself doesn't know these intrinsics, so its verifier lets any types pass."""
    first, *rest = [operand.type for operand in call.operands] or [VOID]
    if name == "sincos":
        fits = call.type is VOID and [type.__class__ for type in rest] == [PointerType] * 2
    elif name == "ldexp":
        is_power = [isinstance(type.scalar, IntType) and type.lanes in (1, first.lanes) for type in rest]
        fits = call.type is first and is_power == [True]
    else:
        fits = call.type is first and rest == [first] * (name in _WITH_TWO)
    if not (fits and isinstance(first.scalar, FloatType)):
        raise error("call-type", f"{call.op} is called with types that it doesn't take")


def _within(x: Expander, name: str, bound: float, operands: list[Value], flags: int) -> Value:
    type = operands[0].type
    if not ULPS[name]:
        return x.op(name if name in FLOAT_BINARY else f"llvm.{name}", type, *operands, flags=flags)
    if name in ("fdiv", "sqrt"):
        own = name if name == "fdiv" else "llvm.sqrt"
        return x.op(own if bound >= ULPS[name] else f"ieee.{name}", type, *operands, flags=flags)
    is_precise_enough = bound >= ULPS[name]
    may_ask = type.bits > 16 and x.is_legal(type) and x.job.requirements.allows("Decoration", _DECORATION)
    if may_ask and not is_precise_enough:
        decorated = Instruction(f"ocl.{name}", type, operands)
        decorated.decorations = ((_DECORATION, *struct.unpack("<I", struct.pack("<f", bound))),)
        return x.keep(decorated)
    if not is_precise_enough and (type.scalar is DOUBLE or bound < _ROUNDED_FROM_WIDER):
        alternative = "" if x.job.profile.api is Api.VULKAN else ", or enable SPV_INTEL_fp_max_error"
        fix = f"allow {ULPS[name]} ulp{alternative}"
        raise unsupported(f"`{name}` of a {type.scalar} with an error of at most {bound:g} ulp", fix)
    wide = type.with_scalar(FLOAT) if type.bits == 16 else type if is_precise_enough else type.with_scalar(DOUBLE)
    widened = [x.resize_float(operand, wide) for operand in operands]
    return x.resize_float(x.op(f"ocl.{name}", wide, *widened, flags=flags), type)


def bounded(name: str, x: Expander, call: Instruction) -> Value:
    bound = _bound(call)
    _check_types(call, name)
    flags = call.flags if bound == math.inf else call.flags & ~AFN
    if name != "sincos":
        return _within(x, name, bound, call.operands, flags)
    angle, *pointers = call.operands
    for function, pointer in zip(("sin", "cos"), pointers, strict=True):
        x.store(_within(x, function, bound, [angle], flags), pointer, angle.type.bits // 8)
    return call


RULES: Final[dict[str, Rule]] = {f"fpbuiltin.{name}": partial(bounded, name) for name in ULPS}
