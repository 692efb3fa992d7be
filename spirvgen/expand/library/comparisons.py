"""Comparisons of floats by their bits, which no driver flushes, or folds on the grounds that nothing is a NaN."""

from __future__ import annotations

from spirvgen.ir.constants import known_bits
from spirvgen.ir.terms import Term


def magnitude(a: Term) -> Term:
    """An integer that is ordered as |a| is, with the NaNs last."""
    return a.bits & a.format.sign_bit - 1


def is_nan(a: Term) -> Term:
    return magnitude(a) > a.format.infinity


def rank(a: Term) -> Term:
    """An integer that is ordered as `a` is. Both zeros give 0."""
    return magnitude(a).negated_if(a.has_sign)


def are_unordered(a: Term, b: Term) -> Term:
    return is_nan(a) if a.value is b.value else is_nan(a) | is_nan(b)


def minding_nans(predicate: str, a: Term, b: Term, relation: Term) -> Term:
    """The result of `fcmp`, from one that is right only if neither operand is a NaN."""
    return relation & ~are_unordered(a, b) if predicate[0] == "o" else relation | are_unordered(a, b)


def compare(predicate: str, a: Term, b: Term) -> Term:
    if predicate in ("ord", "uno"):
        return are_unordered(a, b) ^ (predicate == "ord")
    is_plain = 0 < (known_bits(b.value) or 0) <= b.format.infinity  # then any negative float is less, as an integer too
    left, right = (a.bits, b.bits) if is_plain else (rank(a), rank(b))
    relation = predicate[1:]
    if is_plain and predicate in ("oeq", "une"):
        return left.compared(relation, right)
    return minding_nans(predicate, a, b, left.compared(relation if relation in ("eq", "ne") else f"s{relation}", right))
