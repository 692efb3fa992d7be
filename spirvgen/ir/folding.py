"""The builder's simplifications. Expansions are written for the general case, and these drop what isn't needed."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Final

from spirvgen.ir.constants import constant, known_bits
from spirvgen.ir.types import I1, Type
from spirvgen.ir.values import Scalar, Value

_EVALUATE: Final[dict[str, Callable[[int, int], int]]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda value, count: value << count if count < 1 << 24 else 0,
    "lshr": operator.rshift,
}
_COMPARE: Final[dict[str, Callable[[int, int], bool]]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_COMMUTATIVE: Final = frozenset({"add", "mul", "and", "or", "xor"})
# The right operand that leaves the left as it is, and the one that is the result whatever the left is.
_NEUTRAL: Final = {"add": 0, "sub": 0, "or": 0, "xor": 0, "shl": 0, "lshr": 0, "ashr": 0, "mul": 1, "and": -1}
_ABSORBING: Final = {"mul": 0, "and": 0, "or": -1}


def fold_binary(op: str, left: Value, right: Value) -> Value | None:
    if op not in _NEUTRAL:
        return None
    first, second = known_bits(left), known_bits(right)
    if first is not None and second is not None and op in _EVALUATE:
        return constant(left.type, _EVALUATE[op](first, second))
    if first is not None and op in _COMMUTATIVE:
        left, right, second = right, left, first
    elif first == 0 and op != "sub":
        return left  # a shift of zero
    ones = (1 << left.type.bits) - 1
    if second == _NEUTRAL[op] & ones:
        return left
    return right if op in _ABSORBING and second == _ABSORBING[op] & ones else None


def fold_compare(predicate: str, left: Value, right: Value) -> Value | None:
    if not (isinstance(left, Scalar) and isinstance(right, Scalar)):
        return None
    numbers = (left.signed, right.signed) if predicate[0] == "s" else (left.bits, right.bits)
    return Scalar(I1, _COMPARE[predicate[-2:]](*numbers))


def fold_cast(op: str, value: Value, type: Type) -> Value | None:
    if value.type is type:
        return value
    if isinstance(value, Scalar) and type.bits and type.scalar is type and op in ("trunc", "zext", "sext", "bitcast"):
        return Scalar(type, value.signed if op == "sext" else value.bits)
    return None
