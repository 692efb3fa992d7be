"""How strictly a shader's float arithmetic is taken, and what stands in where the device can't be told.

Unless a kernel says otherwise, a driver may assume that no float is a NaN or infinite, round as it likes, and fuse and
reassociate. `FPFastMathDefault` forbids all but the rounding. `SignedZeroInfNanPreserve` doesn't cover GLSL.std.450, so
with it alone a test for a NaN or an infinity is made on the bits. With neither, each comparison minds NaNs by the bits.
"""

from __future__ import annotations

import math
from typing import Final

from spirvgen.driver.job import Job
from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.library import comparisons
from spirvgen.ir import values
from spirvgen.ir.constants import known_bits, leaves
from spirvgen.ir.terms import Term
from spirvgen.ir.types import DOUBLE, FLOAT, HALF, FloatType, Type
from spirvgen.ir.values import Instruction, Scalar, Value
from spirvgen.tablegen_data.spirv_types import FLOAT_CAPABILITIES

FORMATS: Final = (HALF, FLOAT, DOUBLE)
PRESERVE: Final = "SignedZeroInfNanPreserve"
_PLAIN: Final = values.NNAN | values.NINF


def has_mode(job: Job, mode: str, format: Type) -> bool:
    return job.requirements.allows("Capability", mode) and job.profile.target.has(f"shader{mode}Float{format.bits}")


def has_format(job: Job, format: Type) -> bool:
    capability = FLOAT_CAPABILITIES[format.text]
    return not capability or job.requirements.allows("Capability", capability)


def has_defaults(job: Job) -> bool:
    """Vulkan lets a default preserve special values only for the widths that have the older mode."""
    return job.requirements.allows("Capability", "FloatControls2") and all(
        has_mode(job, PRESERVE, format) for format in FORMATS if has_format(job, format)
    )


def strict_fma(operands: list[Value]) -> Instruction:
    """GLSL's Fma is fused where that is the faster. The decoration keeps it from being mixed with its neighbours."""
    instruction = Instruction("glsl.Fma", operands[0].type, operands)
    instruction.decorations = (("NoContraction",),)
    return instruction


def _may_be_folded(x: Expander, instruction: Instruction) -> bool:
    """A double in software is compared by its bits anyway, and a half in software as a float."""
    format = instruction.operands[0].type.scalar
    if format not in FORMATS or not has_format(x.job, format):
        return False
    return instruction.flags & _PLAIN != _PLAIN and not has_defaults(x.job)


def _preserves(x: Expander, type: Type) -> bool:
    return has_mode(x.job, PRESERVE, type.scalar if has_format(x.job, type.scalar) else FLOAT)


def is_special(value: Value) -> bool:
    """Whether it is a constant that holds an infinity or a NaN."""
    format = value.type.scalar
    return isinstance(format, FloatType) and any(
        isinstance(lane, Scalar) and lane.bits & format.infinity == format.infinity for lane in leaves([value])
    )


def classify(x: Expander, test: Instruction) -> Value | None:
    """WebGPU has neither instruction, whatever the flags say."""
    a = Term(x, test.operands[0])
    if a.type.scalar not in FORMATS or has_defaults(x.job):
        return None
    return (comparisons.is_nan(a) if test.op == "spirv.IsNan" else a.is_infinite).value


def compare(x: Expander, comparison: Instruction) -> Value | None:
    (a, b), predicate = (Term(x, operand) for operand in comparison.operands), comparison.predicate
    if predicate in ("true", "false") or not _may_be_folded(x, comparison):
        return None
    if a.value is b.value or any(map(is_special, comparison.operands)):
        return comparisons.compare(predicate, a, b).value
    if _preserves(x, a.type) or comparison.flags & values.NNAN:
        return None
    return comparisons.minding_nans(predicate, a, b, Term(x, x.keep(comparison))).value


def extremum(x: Expander, instruction: Instruction) -> Value | None:
    """Translators to other shading languages make a plain minimum of NMin."""
    if not _may_be_folded(x, instruction) or _preserves(x, instruction.type):
        return None
    a, b = (Term(x, operand) for operand in instruction.operands)
    return Term(x, x.keep(instruction)).unless(comparisons.is_nan(a), b).unless(comparisons.is_nan(b), a).value


def with_zero(x: Expander, instruction: Instruction) -> Value | None:
    """Drivers take `a * 0`, `a - a` and `0 / a` for zero, and `a + 0` for `a`. Lavapipe does the third in any mode."""
    op, (a, b) = instruction.op, (Term(x, operand) for operand in instruction.operands)
    if op != "fsub" and _is_zero(a.value):
        a, b = b, a
    elif op == "fdiv" or not (a.value is b.value if op == "fsub" else _is_zero(b.value)):
        return None
    if a.type.scalar not in FORMATS or instruction.flags & values.NNAN or (op != "fdiv" and _preserves(x, a.type)):
        return None
    if op == "fadd":
        return a.unless(a.is_zero, (a.bits & b.bits).as_float(a)).value
    is_invalid = a.is_zero | comparisons.is_nan(a) if op == "fdiv" else ~a.is_finite
    return (a.like(0) if op == "fsub" else b.times_sign(a)).unless(is_invalid, math.nan).value


def _is_zero(value: Value) -> bool:
    return known_bits(value) in (0, 1 << value.type.bits - 1)


RULES: Final[dict[str, Rule]] = {
    **dict.fromkeys(["spirv.IsNan", "spirv.IsInf"], classify),
    **dict.fromkeys(["glsl.NMin", "glsl.NMax"], extremum),
    **dict.fromkeys(["fadd", "fsub"], with_zero),
    "fcmp": compare,
}
