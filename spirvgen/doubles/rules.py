"""What stands for each operation on doubles. Afterwards a double is only ever moved, so an i64 can take its place."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.doubles import arithmetic, collectives
from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.library import comparisons, conversions, exact, vectors
from spirvgen.expand.library import rules as library
from spirvgen.expand.math import division, sums
from spirvgen.ir.ops import OPS
from spirvgen.ir.rounding import truncate_to_odd
from spirvgen.ir.terms import Term
from spirvgen.ir.types import DOUBLE, FLOAT, I32, I64
from spirvgen.ir.values import Instruction, Value
from spirvgen.tablegen_data.selected_opcodes import COMPARISONS, OPERATIONS

# The builtins that do to a double what they do to any 64 bits.
_MOVES: Final = re.compile(
    r".*(Broadcast|Shuffle|Rotate|Quad|Invocation|Copy|Composite|Dynamic|Block|Partition|FPGAReg|Freeze).*"
    r"|Atomic(Load|Store|Exchange)|Load|Store|Select|Bitcast|Undef|PoisonKHR|v(load|store)n|shuffle2?|(bit)?select"
)
# SPIR-V's own names for LLVM's operations, each with its predicate.
_PLAIN: Final[dict[str, tuple[str, str | None]]] = {
    **{f"spirv.{OPERATIONS[op][0][2:]}": (op, None) for op in ("fadd", "fsub", "fmul", "fdiv", "fneg")},
    **{f"spirv.{name[2:]}": ("fcmp", predicate) for predicate, name in COMPARISONS["fcmp"].items()},
}


def _negate(a: Term) -> Term:
    return (a.bits ^ DOUBLE.sign_bit).as_float(a)


_FORMULAS: Final[dict[str, Callable[..., Term]]] = {
    **dict.fromkeys(["fdiv", "ieee.fdiv"], division.divide),
    **dict.fromkeys(["glsl.Sqrt", "ieee.sqrt"], division.root),
    **dict.fromkeys(["ocl.fma", "spirv.FmaKHR"], sums.fma),
    **dict.fromkeys(["glsl.Fma", "llvm.fmuladd", "ocl.mad"], lambda a, b, c: a * b + c),
    "fadd": arithmetic.add,
    "fsub": lambda a, b: a + -b,
    "fmul": arithmetic.multiply,
    "fneg": _negate,
    "fpext": arithmetic.extend,
    "fptrunc": arithmetic.truncate,  # to a float: the shorter formats go through that
    "glsl.Floor": arithmetic.floor,
    "glsl.Ceil": lambda a: -arithmetic.floor(-a),
    "glsl.NMin": arithmetic.minimum,
    "glsl.NMax": arithmetic.maximum,
    "spirv.IsNan": comparisons.is_nan,
    "spirv.IsInf": lambda a: a.is_infinite,
    "spirv.FRem": exact.fmod,
    "spirv.VectorTimesScalar": lambda a, b: a * Term(a.x, a.x.splat(b.value, a.type)),
    "spirv.ArithmeticFenceEXT": lambda a: a,
}


def by_formula(x: Expander, instruction: Instruction) -> Value:
    if any(name == "FPRoundingMode" and mode not in (["RTE"], [0]) for name, *mode in instruction.decorations):
        raise unsupported(f"a rounding mode on `{OPS[instruction.op].name}`, with doubles in software,")
    return _FORMULAS[instruction.op](*(Term(x, operand) for operand in instruction.operands)).value


def compare(x: Expander, comparison: Instruction) -> Value:
    return comparisons.compare(comparison.predicate, *(Term(x, operand) for operand in comparison.operands)).value


def from_integer(x: Expander, cast: Instruction) -> Value:
    number, is_signed = Term(x, cast.operands[0]), cast.op == "sitofp"
    if number.type.bits > 64:
        raise unsupported(f"a conversion of {number.type} to a double in software")
    number = number.resized(I32 if number.type.bits <= 32 else I64, is_signed)
    if not is_signed:
        return arithmetic.from_unsigned(number).value
    return arithmetic.from_unsigned(number.negated_if(number < 0)).negated_if(number < 0).value


def to_integer(x: Expander, cast: Instruction) -> Value:
    if cast.type.bits > 64:
        raise unsupported(f"a conversion of a double in software to {cast.type}")
    return arithmetic.to_integer(Term(x, cast.operands[0])).resized(cast.type).value


def as_plain(x: Expander, instruction: Instruction) -> Value:
    op, predicate = _PLAIN[instruction.op]
    plain = instruction.copy(instruction.type, instruction.operands)
    plain.op, plain.payload = op, predicate
    return x.emit(plain)


def store_halves(x: Expander, store: Instruction) -> Value:
    """Not every OpenCL device has the type `half`, but every one stores a float as one."""
    return x.redo(store, store.type, truncate_to_odd(x, store.operands[0]), *store.operands[1:])


def print_floats(x: Expander, call: Instruction) -> Value:
    """An OpenCL driver without doubles takes a float for `%f`."""
    if any(one.type.scalar is DOUBLE and one.type.lanes > 1 for one in call.operands):
        raise unsupported("a vector of doubles in `printf`, on an OpenCL device without doubles,", "print each lane")
    return x.redo(
        call, call.type, *(x.resize_float(one, FLOAT) if one.type is DOUBLE else one for one in call.operands)
    )


def refuse_unless_moved(x: Expander, instruction: Instruction) -> Value:
    family, name, _ = OPS[instruction.op]
    if family and not _MOVES.fullmatch(name):
        raise unsupported(f"`{name}` of a double, on a target without doubles,")
    return x.keep(instruction)


_TESTS: Final = ("IsFinite", "IsNormal", "SignBitSet")
# An instruction takes the first rule that has something for it.
TABLES: Final[tuple[dict[str, Rule], ...]] = (
    conversions.RULES,
    {
        **dict.fromkeys(_FORMULAS, by_formula),
        **dict.fromkeys(["sitofp", "uitofp"], from_integer),
        **dict.fromkeys(["fptosi", "fptoui"], to_integer),
        **dict.fromkeys(_PLAIN, as_plain),
        **{f"ocl.vstore{form}{mode}": store_halves for form in ("_half", "_halfn", "a_halfn") for mode in ("", "_r")},
        **{f"spirv.{name}": vectors.RULES[f"spirv.{name}"] for name in _TESTS},
        **collectives.RULES,
        "fcmp": compare,
        "ocl.printf": print_floats,
        "spirv.Dot": library.on_points,
    },
    library.RULES,
)
