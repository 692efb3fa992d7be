"""Which formula stands for each of OpenCL's float functions."""

from __future__ import annotations

from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.types import BFLOAT, FLOAT, HALF
from spirvgen.ir.values import AFN, CONTRACT, REASSOC, Instruction, Value
from spirvgen.vulkan.math import exact
from spirvgen.vulkan.math.routines import Formula
from spirvgen.vulkan.math.terms import Term


def _glsl(name: str) -> Formula:
    return lambda a, *rest: a.apply(f"glsl.{name}", *rest)


_FORMULAS: Final[dict[str, Formula]] = {
    "floor": _glsl("Floor"),
    "ceil": _glsl("Ceil"),
    "trunc": Term.truncated,
    "fabs": abs,
    "copysign": Term.with_sign,
    "rint": Term.nearest,
    "round": exact.round_away,
    "fmin": Term.at_most,
    "fmax": Term.at_least,
    "ldexp": exact.ldexp,
    "fmod": exact.fmod,
    "remainder": exact.remainder,
    "sqrt": exact.sqrt,
}


def _widened(x: Expander, value: Value) -> Term:
    return Term(x, x.resize_float(value, value.type.with_scalar(FLOAT)) if value.type.scalar is HALF else value)


def _narrowed(term: Term, instruction: Instruction) -> Value:
    return term.x.resize_float(term.value, instruction.type) if term.is_float else term.value


def function(x: Expander, instruction: Instruction) -> Value:
    formula = _FORMULAS[instruction.op.removeprefix("ocl.")]
    return _narrowed(formula(*(_widened(x, operand) for operand in instruction.operands)), instruction)


def multiply_add(x: Expander, instruction: Instruction) -> Value | None:
    """GLSL's Fma is fused where that is the faster. The decoration keeps it from being mixed with its neighbours."""
    if instruction.type.scalar is BFLOAT:
        return None
    either = Instruction("glsl.Fma", instruction.type, instruction.operands)
    if instruction.flags & (CONTRACT | REASSOC) != CONTRACT | REASSOC:
        either.decorations = (("NoContraction",),)
    return x.keep(either)


def fused_multiply_add(x: Expander, instruction: Instruction) -> Value | None:
    if instruction.flags & AFN:
        return multiply_add(x, instruction)
    if instruction.type.bits == 16 or x.context.requirements.allows("Op", "OpFmaKHR"):
        return x.apply("llvm.fma", *instruction.operands)
    return exact.fma(*(Term(x, operand) for operand in instruction.operands)).value


RULES: Final[dict[str, Rule]] = {
    **{f"ocl.{name}": function for name in _FORMULAS},
    **dict.fromkeys(["llvm.fmuladd", "ocl.mad"], multiply_add),
    "ocl.fma": fused_multiply_add,
}
