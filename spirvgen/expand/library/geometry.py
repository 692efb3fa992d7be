"""Geometric functions. A point is the list of its coordinates."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from spirvgen.expand.library.exact import rsqrt, sqrt
from spirvgen.ir.terms import Term

Point = Sequence[Term]


def dot(p: Point, q: Point) -> Term:
    return reduce(Term.__add__, (a * b for a, b in zip(p, q, strict=True)))


def cross(p: Point, q: Point) -> Point:
    return [*(p[i] * q[j] - p[j] * q[i] for i, j in ((1, 2), (2, 0), (0, 1))), *(one.like(0) for one in p[3:])]


def difference(p: Point, q: Point) -> Point:
    return [a - b for a, b in zip(p, q, strict=True)]


def _largest(p: Point) -> Term:
    return reduce(Term.at_least, map(abs, p))


def _in_range(p: Point) -> tuple[Point, Term]:
    """The point at a scale where its squares neither overflow nor vanish, and the factor that undoes that."""
    largest = _largest(p)
    span = (largest.format.bias + 1) // 128  # the exponents below are a float's
    is_huge, is_tiny = largest > 2.0 ** (60 * span), largest < 2.0 ** (-45 * span)
    scale, inverse = (
        largest.like(1).unless(is_huge, 2.0 ** (-70 * power)).unless(is_tiny, 2.0 ** (100 * power))
        for power in (span, -span)
    )
    return [one * scale for one in p], inverse


def fast_length(p: Point) -> Term:
    return dot(p, p).apply("glsl.Sqrt")


def length(p: Point) -> Term:
    if len(p) == 1:
        return abs(p[0])
    scaled, inverse = _in_range(p)
    return sqrt(dot(scaled, scaled)) * inverse


def hypot(a: Term, b: Term) -> Term:
    return length([a, b]).unless(a.is_infinite | b.is_infinite, math.inf)


def fast_normalize(p: Point) -> Point:
    square = dot(p, p)
    factor = rsqrt(square).unless(square.equals(0), 1)
    return [one * factor for one in p]


def normalize(p: Point) -> Point:
    """Beside an infinite coordinate, a finite one counts as zero."""
    is_infinite = _largest(p).equals(math.inf)
    finite = [one.unless(is_infinite, (one * 0).unless(one.is_infinite, one.like(1).with_sign(one))) for one in p]
    return fast_normalize(_in_range(finite)[0])
