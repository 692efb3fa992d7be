"""Values with operators, so that a formula reads as one. Each operator emits an instruction that rounds once."""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence

from spirvgen.diagnostics import unsupported
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import constant, float_constant
from spirvgen.ir.types import FLOAT, HALF, FloatType, Type, bits_type, float_format
from spirvgen.ir.values import Value


class MixedWidths(TypeError):
    """Two integers, or two floats, of different types met in one operation."""


def rounded(number: float, format: FloatType) -> float:
    code = "f" if format is FLOAT else "e" if format is HALF else "d"
    return float(struct.unpack(code, struct.pack(code, number))[0])


def _arithmetic(on_floats: str, on_integers: str, swapped: bool = False) -> Callable[[Term, Term | float], Term]:
    def operator(self: Term, other: Term | float) -> Term:
        left, right = (self.like(other), self) if swapped else (self, self.like(other))
        return Term(self.x, self.x.binary(on_floats if self.is_float else on_integers, left.value, right.value))

    return operator


def _comparison(on_floats: str, on_integers: str) -> Callable[[Term, Term | float], Term]:
    def operator(self: Term, other: Term | float) -> Term:
        compare, predicate = (self.x.fcmp, on_floats) if self.is_float else (self.x.icmp, on_integers)
        return Term(self.x, compare(predicate, self.value, self.like(other).value))

    return operator


class Term:
    """A float, an integer or a truth value, or a vector of them.

    Integers compare and shift as signed, and divide as unsigned. A number on the other side of an operator stands for
    the nearest constant of the term's type.
    """

    __slots__ = ("value", "x")

    def __init__(self, x: Builder, value: Value) -> None:
        self.x = x
        self.value = value

    __add__ = __radd__ = _arithmetic("fadd", "add")
    __mul__ = __rmul__ = _arithmetic("fmul", "mul")
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", swapped=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv", "udiv"), _arithmetic("fdiv", "udiv", swapped=True)
    __and__, __or__, __xor__ = (_arithmetic(op, op) for op in ("and", "or", "xor"))
    __lshift__, __rshift__ = (_arithmetic(op, op) for op in ("shl", "ashr"))
    __rlshift__ = _arithmetic("shl", "shl", swapped=True)
    __lt__, __le__, __gt__, __ge__ = (_comparison(f"o{order}", f"s{order}") for order in ("lt", "le", "gt", "ge"))
    equals, differs = _comparison("oeq", "eq"), _comparison("une", "ne")

    def __neg__(self) -> Term:
        return self.apply("fneg") if self.is_float else 0 - self

    def __invert__(self) -> Term:
        return self ^ -1

    def __abs__(self) -> Term:
        return (self.bits & self.format.sign_bit - 1).as_float(self) if self.is_float else self.apply("llvm.abs")

    @property
    def type(self) -> Type:
        return self.value.type

    @property
    def is_float(self) -> bool:
        return isinstance(self.value.type.scalar, FloatType)

    @property
    def format(self) -> FloatType:
        return float_format(self.type)

    def like(self, other: Term | float) -> Term:
        """`other`, as a constant of this term's type if it is a number."""
        type = self.value.type
        if isinstance(other, Term):
            if other.value.type is not type and other.type.scalar.__class__ is type.scalar.__class__:
                raise MixedWidths
            return other
        if not isinstance(type.scalar, FloatType):
            return Term(self.x, constant(type, int(other)))
        if type.bits > 64:
            raise unsupported(f"arithmetic on the type {type}")
        return Term(self.x, float_constant(type, rounded(other, self.format)))

    def apply(self, op: str, *rest: Term | float) -> Term:
        return Term(self.x, self.x.apply(op, self.value, *[self.like(one).value for one in rest]))

    def cast(self, op: str, type: Type) -> Term:
        """An operation on this term alone, whose result has another type."""
        return Term(self.x, self.x.cast(op, self.value, type))

    def choose(self, if_true: Term | float, if_false: Term) -> Term:
        """By this truth value."""
        return if_false.unless(self, if_true)

    def at_least(self, bound: Term | float) -> Term:
        """A NaN gives the bound, as it does in `at_most`."""
        return self.apply("glsl.NMax" if self.is_float else "llvm.smax", bound)

    def at_most(self, bound: Term | float) -> Term:
        return self.apply("glsl.NMin" if self.is_float else "llvm.smin", bound)

    def unless(self, condition: Term, other: Term | float) -> Term:
        """This term, but `other` where `condition` holds."""
        return Term(self.x, self.x.select(condition.value, self.like(other).value, self.value))

    def unless_rarely(self, condition: Term, other: Callable[[], Term]) -> Term:
        """The same for a scalar, with a branch round the code of `other`."""
        return Term(self.x, self.x.when(condition.value, lambda: other().value, self.value))

    # Of integers

    def resized(self, type: Type, signed: bool = True) -> Term:
        return Term(self.x, self.x.resize(self.value, self.type.with_scalar(type.scalar), signed))

    def compared(self, predicate: str, other: Term | int) -> Term:
        return Term(self.x, self.x.icmp(predicate, self.value, self.like(other).value))

    def shifted_down(self, count: Term | int) -> Term:
        """As unsigned."""
        return Term(self.x, self.x.lshr(self.value, self.like(count).value))

    def as_float(self, model: Term) -> Term:
        """The float with these bits."""
        return self.cast("bitcast", model.type)

    def to_float(self, model: Term) -> Term:
        """The float with this value."""
        return self.cast("sitofp", model.type)

    def power_of_two(self, model: Term) -> Term:
        """For the exponent of a normal float."""
        return (self + model.format.bias << model.format.fraction_bits).as_float(model)

    # Of floats

    @property
    def bits(self) -> Term:
        return self.cast("bitcast", bits_type(self.type))

    @property
    def is_nan(self) -> Term:
        return Term(self.x, self.x.fcmp("uno", self.value, self.value))

    @property
    def is_infinite(self) -> Term:
        return (self.bits & self.format.sign_bit - 1).equals(self.format.infinity)

    @property
    def is_finite(self) -> Term:
        return self.bits & self.format.sign_bit - 1 < self.format.infinity

    @property
    def is_zero(self) -> Term:
        """Unlike a comparison, this is false for a denormal on every device."""
        return (self.bits << 1).equals(0)

    @property
    def has_sign(self) -> Term:
        return self.bits < 0

    @property
    def is_negative(self) -> Term:
        return self.has_sign & ~self.is_zero

    @property
    def is_whole(self) -> Term:
        return self.apply("glsl.Floor").equals(self)

    @property
    def is_odd(self) -> Term:
        return self.is_whole & ~(self * 0.5).is_whole

    def to_integer(self) -> Term:
        return self.cast("fptosi", bits_type(self.type))

    def nearest(self) -> Term:
        """Lavapipe's RoundEven and Trunc leave a double above 2^24 as it is, so doubles do without them."""
        if self.format is FLOAT:
            return self.apply("glsl.RoundEven")
        size, whole = abs(self), 2.0**self.format.fraction_bits
        return self.unless(size < whole, (size + whole - whole).with_sign(self))

    def truncated(self) -> Term:
        return self.apply("glsl.Trunc") if self.format is FLOAT else abs(self).apply("glsl.Floor").with_sign(self)

    def with_sign(self, model: Term) -> Term:
        sign = self.format.sign_bit
        return (self.bits & sign - 1 | model.bits & sign).as_float(self)

    def times_sign(self, model: Term) -> Term:
        return (self.bits ^ model.bits & self.format.sign_bit).as_float(self)

    def negated_if(self, condition: Term) -> Term:
        return self.unless(condition, -self)

    def polynomial(self, by_width: Mapping[int, Sequence[float]]) -> Term:
        """By Horner's rule, with steps that may be fused. The constant term comes first."""
        coefficients = by_width[self.type.bits]
        total = self.like(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            total = total.apply("llvm.fmuladd", self, coefficient)
        return total


def split_lanes(term: Term) -> list[Term]:
    """`Builder.lanes` for terms."""
    return [Term(term.x, lane) for lane in term.x.lanes(term.value)]


def joined(lanes: Sequence[Term]) -> Term:
    """`Builder.from_lanes` for terms."""
    return Term(lanes[0].x, lanes[0].x.from_lanes([lane.value for lane in lanes]))


def repeat(initial: Sequence[Term], iteration: Callable[..., tuple[Sequence[Term], Term]]) -> list[Term]:
    """`Builder.repeat` for terms."""
    x = initial[0].x

    def on_values(values: list[Value]) -> tuple[list[Value], Value]:
        state, again = iteration(*(Term(x, value) for value in values))
        return [term.value for term in state], again.value

    return [Term(x, value) for value in x.repeat([term.value for term in initial], on_values)]
