"""Which formula stands for each of OpenCL's float functions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.library import exact, exponentials, geometry, special, strictness, trigonometry
from spirvgen.expand.library.fused import fused
from spirvgen.expand.library.strictness import strict_fma
from spirvgen.expand.math import sums
from spirvgen.expand.math.fusing import has_fma
from spirvgen.expand.math.routines import Formula
from spirvgen.ir.constants import constant, float_value, known_bits
from spirvgen.ir.ops import OPS
from spirvgen.ir.terms import Term
from spirvgen.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, Type, VectorType, float_format
from spirvgen.ir.values import AFN, ARCP, REASSOC, Instruction, Value
from spirvgen.spirv import grammar

_LARGEST_DIVISOR: Final = 2.0**126  # a GPU multiplies by the reciprocal, which beyond this is flushed
_WIDENING_SCALE: Final = 2.0**111  # the least by which Triton turns an 8-bit float into a bfloat


def _glsl(name: str) -> Formula:
    return lambda a, *rest: a.apply(f"glsl.{name}", *rest)


def _from(module: ModuleType, names: str) -> dict[str, Callable[..., Any]]:
    return {name: getattr(module, name) for name in names.split()}


def _smoothstep(low: Term, high: Term, a: Term) -> Term:
    along = ((a - low) / (high - low)).at_least(0).at_most(1)
    return along * along * (3 - 2 * along)


def _approximate_pow(a: Term, b: Term) -> Term:
    return abs(a).apply("glsl.Pow", b).negated_if(a.has_sign & b.is_odd).unless(b.equals(0), 1)


_ON_LANES: Final[dict[str, Callable[..., Any]]] = {
    **_from(exact, "ldexp frexp ilogb logb modf fract nextafter fmod remainder remquo fdim maxmag minmag sign"),
    **_from(exact, "sqrt rsqrt"),
    **_from(exponentials, "exp exp2 exp10 expm1 log log2 log10 log1p pow powr pown rootn cbrt"),
    **_from(exponentials, "sinh cosh tanh asinh acosh atanh"),
    **_from(trigonometry, "sin cos sincos tan sinpi cospi tanpi asin acos atan atan2 asinpi acospi atanpi atan2pi"),
    **_from(special, "erf erfc tgamma lgamma lgamma_r"),
    "hypot": geometry.hypot,
    **dict.fromkeys(["fmin", "fmin_common"], Term.at_most),
    **dict.fromkeys(["fmax", "fmax_common"], Term.at_least),
    "fabs": abs,
    "copysign": Term.with_sign,
    "floor": _glsl("Floor"),
    "ceil": _glsl("Ceil"),
    "trunc": Term.truncated,
    "rint": Term.nearest,
    "round": exact.round_away,
    "fclamp": lambda a, low, high: a.at_least(low).at_most(high),
    "degrees": lambda a: a * (180 / math.pi),
    "radians": lambda a: a * (math.pi / 180),
    "mix": lambda a, b, share: a + (b - a) * share,
    "step": lambda edge, a: a.like(1).unless(a < edge, 0),
    "smoothstep": _smoothstep,
    "recip": lambda a: 1 / a,
    "divide": lambda a, b: a / b,
}
_OF_THE_FORMAT: Final = frozenset({"nextafter", "fract"})  # for a half, these are not the float's result rounded
_APPROXIMATE: Final[dict[str, Formula]] = {
    **{name: _glsl(name.title()) for name in ("asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh")},
    **{name: _glsl(name.title()) for name in ("sin", "cos", "tan", "exp", "exp2", "log", "log2", "sqrt")},
    "exp10": lambda a: (a * math.log2(10)).apply("glsl.Exp2"),
    "log10": lambda a: a.apply("glsl.Log2") * math.log10(2),
    "powr": _glsl("Pow"),
    "rsqrt": _glsl("InverseSqrt"),
    "pow": _approximate_pow,
}
_ON_POINTS: Final[dict[str, Callable[..., Any]]] = {
    **_from(geometry, "cross length normalize fast_length fast_normalize"),
    "distance": lambda p, q: geometry.length(geometry.difference(p, q)),
    "fast_distance": lambda p, q: geometry.fast_length(geometry.difference(p, q)),
    "Dot": geometry.dot,
}


def _precise(name: str) -> str:
    return name.removeprefix("native_").removeprefix("half_")


def _formula(instruction: Instruction) -> Callable[..., Any]:
    full_name, is_double = OPS[instruction.op].name, instruction.operands[0].type.scalar is DOUBLE
    name = _precise(full_name)
    is_approximate = full_name.startswith("native_") or instruction.flags & AFN
    return _APPROXIMATE[name] if is_approximate and name in _APPROXIMATE and not is_double else _ON_LANES[name]


def _terms(x: Expander, instruction: Instruction, values: Sequence[Value]) -> list[Term]:
    """The 16-bit floats go through float."""
    short = () if OPS[instruction.op].name in _OF_THE_FORMAT else (HALF, BFLOAT)
    wide = (x.resize_float(one, one.type.with_scalar(FLOAT)) if one.type.scalar in short else one for one in values)
    return [Term(x, value) for value in wide]


def _narrowed(term: Term, type: Type) -> Value:
    return term.x.resize_float(term.value, term.type.with_scalar(type.scalar)) if term.is_float else term.value


def _gathered(terms: Sequence[Term], type: Type) -> Value:
    values = [_narrowed(term, type) for term in terms]
    return terms[0].x.compose(type.with_scalar(values[0].type), values) if isinstance(type, VectorType) else values[0]


def on_lanes(x: Expander, instruction: Instruction) -> Value:
    operands = [x.splat(operand, instruction.type) for operand in instruction.operands]
    return _narrowed(_formula(instruction)(*_terms(x, instruction, operands)), instruction.type)


def with_pointer(x: Expander, instruction: Instruction) -> Value:
    """The formula's second result is stored."""
    formula, (*operands, pointer) = _formula(instruction), instruction.operands
    rows = [formula(*_terms(x, instruction, row)) for row in zip(*map(x.lanes, operands), strict=True)]
    result, stored = (_gathered(column, instruction.type) for column in zip(*rows, strict=True))
    x.store(stored, pointer, stored.type.bits // 8)
    return result


def on_points(x: Expander, instruction: Instruction) -> Value:
    points = [_terms(x, instruction, x.lanes(operand)) for operand in instruction.operands]
    result = _ON_POINTS[OPS[instruction.op].name](*points)
    return _gathered([result] if isinstance(result, Term) else result, instruction.type)


def dot(x: Expander, instruction: Instruction) -> Value | None:
    return None if x.is_legal(instruction.operands[0].type) else on_points(x, instruction)


def divide(x: Expander, division: Instruction) -> Value | None:
    """Vulkan promises a double only the precision of a float, and a half less than OpenCL does."""
    format = division.type.scalar
    if format is DOUBLE and not division.flags & AFN:
        return x.apply("ieee.fdiv", *division.operands)
    if (folded := strictness.with_zero(x, division)) or division.flags & (AFN | ARCP) or format not in (HALF, FLOAT):
        return folded
    a, b = (Term(x, x.resize_float(one, one.type.with_scalar(FLOAT))) for one in division.operands)
    if format is HALF:
        return x.resize_float(x.binary("fdiv", a.value, b.value, AFN), division.type)
    if x.model.op != "fdiv" or _is_within(a, 1) or _is_within(b, _LARGEST_DIVISOR):  # the library minds its own
        return None
    scale = b.like(1).unless(abs(b).bits > b.like(_LARGEST_DIVISOR).bits, 0.25)
    return x.keep(division.copy(division.type, [(a * scale).value, (b * scale).value]))


def multiply(x: Expander, product: Instruction) -> Value | None:
    """Code that widens a small float makes a denormal of it and scales that up. A device would flush it first."""
    a, b = (Term(x, operand) for operand in product.operands)
    bits = known_bits(b.value) if product.type.scalar is FLOAT else None
    if bits is None or (scale := float_value(bits, FLOAT)) < _WIDENING_SCALE or math.frexp(scale)[0] != 0.5:
        return strictness.with_zero(x, product)
    fraction = abs(a).bits
    exact = (fraction.to_float(a) * (scale * 2.0**-149)).with_sign(a)
    return Term(x, x.keep(product.copy(product.type, product.operands))).unless(fraction < 1 << 23, exact).value


def _is_within(a: Term, bound: float) -> bool:
    bits = known_bits(a.value)
    return bits is not None and abs(float_value(bits, FLOAT)) <= bound


def quiet_nan(x: Expander, instruction: Instruction) -> Value:
    return constant(instruction.type, float_format(instruction.type).quiet_nan)


def multiply_add(x: Expander, instruction: Instruction) -> Value | None:
    if instruction.type.scalar is BFLOAT or not x.is_legal(instruction.type):
        return None
    if not instruction.flags & REASSOC and not strictness.has_defaults(x.job):
        return x.keep(strict_fma(instruction.operands))
    return x.keep(Instruction("glsl.Fma", instruction.type, instruction.operands, flags=instruction.flags))


def fused_multiply_add(x: Expander, instruction: Instruction) -> Value | None:
    if instruction.flags & AFN:
        return multiply_add(x, instruction)
    if instruction.type.bits == 16 or has_fma(x.job, instruction.type):
        return x.apply("llvm.fma", *instruction.operands)
    is_native = strictness.has_format(x.job, instruction.type.scalar)
    return (fused if is_native else sums.fma)(*(Term(x, operand) for operand in instruction.operands)).value


_IN_OPENCL: Final = [entry.name for entry in grammar.entries("OpenCL.std")]
RULES: Final[dict[str, Rule]] = {
    **{f"ocl.{name}": on_lanes for name in _IN_OPENCL if _precise(name) in _ON_LANES},
    **{f"ocl.{name}": with_pointer for name in ("frexp", "modf", "fract", "remquo", "sincos", "lgamma_r")},
    **{f"ocl.{name}": on_points for name in _IN_OPENCL if name in _ON_POINTS},
    **dict.fromkeys(["llvm.fmuladd", "ocl.mad"], multiply_add),
    **strictness.RULES,
    "fmul": multiply,
    "fdiv": divide,
    "ocl.fma": fused_multiply_add,
    "ocl.nan": quiet_nan,
    "spirv.Dot": dot,
}
