"""Integer instructions and intrinsics, on scalars and vectors of any width."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce

from ..builder import Builder
from ..ir_types import I1, I32, I64, Int, Struct, Type, lanes, like, width
from ..samples import INTS, Kind, random_int
from ..writer import HOST_INTEGER_BITS, IN, Value, constant


def arithmetic(b: Builder, type: Type) -> Value:
    return b.binary(b.one_of("add add sub sub mul mul and or xor"), b.value(type), b.value(type))


def division(b: Builder, type: Type) -> Value:
    opcode, bits = b.one_of("udiv urem sdiv srem"), width(type)
    if opcode[0] == "s" and (bits == 1 or b.chance(0.1)):  # dividing the minimum by -1 overflows
        dividend = b.given(type, lambda: (random_int(b.rng, bits) | 1) * (bits > 1))
        return b.binary(opcode, dividend, b.given(type, lambda: -1))
    if b.chance(0.3) and bits > 2:
        divisor = b.binary("or", b.value(type), 2)
        return b.binary(opcode, b.value(type), b.binary("and", divisor, -2))

    def draw() -> int:
        divisor = random_int(b.rng, bits)
        return 1 if divisor == 0 or (opcode[0] == "s" and divisor == (1 << bits) - 1) else divisor

    return b.binary(opcode, b.value(type), b.given(type, draw))


def _shift_amount(b: Builder, type: Type) -> Value:
    bits = width(type)
    if b.chance(0.2):
        return b.binary("and", b.value(type), (1 << (bits.bit_length() - 1)) - 1)
    if bits > 64 and b.chance(0.3):
        return b.given(type, lambda: b.rng.randrange(0, bits, 32))
    return b.below(type, bits)


def shift(b: Builder, type: Type) -> Value:
    return b.binary(b.one_of("shl lshr ashr"), b.value(type), _shift_amount(b, type))


def _close_pair(b: Builder, type: Type) -> tuple[Value, Value]:
    """Two operands that are often equal, or differ in one bit."""
    left = b.value(type)
    if b.chance(0.6):
        return left, b.value(type)
    return left, b.binary("xor", left, b.given(type, lambda: b.chance(0.6) << b.rng.randrange(width(type))))


def compare(b: Builder, type: Type) -> Value:
    predicate = b.one_of("eq ne ult ule ugt uge slt sle sgt sge")
    return b.compare(f"icmp {predicate}", *_close_pair(b, b.alike(type, INTS)))


def three_way(b: Builder, type: Type) -> Value:
    result = like(type, Int(max(width(type), 2)))
    return b.resize(b.intrinsic(result, b.one_of("scmp ucmp"), *_close_pair(b, b.alike(type, INTS))), type)


def resize(b: Builder, type: Type) -> Value:
    return b.resize(b.value(b.alike(type, INTS)), type, signed=b.chance(0.5))


def flags(b: Builder, type: Type) -> Value:
    """Flags whose promises are kept."""
    bits, wider = width(type), like(type, Int(min(width(type) + b.rng.randint(1, 40), 1024)))
    half = (bits - 1) // 2
    divide = b.one_of("udiv sdiv") if 1 < bits <= HOST_INTEGER_BITS else "udiv"

    def small(of: Type = type) -> Value:
        return b.binary("and", b.value(of), (1 << half) - 1)

    def high() -> Value:
        return b.binary("shl", b.value(type), half)

    forms = [
        lambda: b.binary(b.one_of("add mul") + b.maybe("nuw") + " nsw", small(), small()),
        lambda: b.binary("sub nsw", small(), small()),
        lambda: b.binary("shl nuw nsw", small(), b.below(type, half + 1)),
        lambda: b.binary(b.one_of("lshr ashr") + " exact", high(), b.below(type, half + 1)),
        lambda: b.binary(f"{divide} exact", high(), 1 << half),
        lambda: b.binary("or disjoint", high(), small()),
        lambda: b.resize(b.compare(f"icmp samesign {b.one_of('ult sgt')}", small(), small()), type),
    ]
    if wider != type:
        forms.append(lambda: b.cast("trunc nuw nsw", small(wider), type))
        forms.append(lambda: b.resize(b.binary("mul", b.cast("zext nneg", small(), wider), -3), type))
    return b.rng.choice(forms)()


def overflow(b: Builder, type: Type) -> Value:
    name = b.one_of("sadd uadd ssub usub smul umul")
    pair = b.intrinsic(Struct((type, like(type, I1))), f"{name}.with.overflow", b.value(type), b.value(type))
    b.observe(b.extract(pair, (1,)))
    return b.extract(pair, (0,))


def saturating(b: Builder, type: Type) -> Value:
    return b.intrinsic(type, f"{b.one_of('sadd uadd ssub usub')}.sat", b.value(type), b.value(type))


def saturating_shift(b: Builder, type: Type) -> Value:
    return b.intrinsic(type, f"{b.one_of('sshl ushl')}.sat", b.value(type), _shift_amount(b, type))


def fixed_point(b: Builder, type: Type) -> Value:
    """LLVM leaves the rounding open and makes overflow undefined, so Python finds operands that meet neither."""
    name, saturates, bits = b.one_of("smul umul sdiv udiv"), b.chance(0.5), width(type)
    low = -(1 << (bits - 1)) if name[0] == "s" else 0
    high, scale = low + (1 << bits) - 1, b.rng.randrange(bits + (name == "umul"))

    def number() -> int:
        return (random_int(b.rng, bits) - low) % (1 << bits) + low

    def case() -> tuple[int, int, int]:
        while True:
            left, right, zeros = number(), number(), b.rng.randint(0, scale)
            if name.endswith("mul"):
                left, right = left >> zeros << zeros, right >> (scale - zeros) << (scale - zeros)
                result, rest = divmod(left * right, 1 << scale)
            else:
                left = left // right * right >> zeros if right else left
                result, rest = divmod(left << scale, right) if right else (0, 1)
            if not rest and low <= left <= high and (saturates or low <= result <= high):
                return left, right, min(max(result, low), high)

    lefts, rights, results = zip(*(case() for _ in range(lanes(type))), strict=True)
    operands = b.exactly(type, lefts), b.exactly(type, rights), constant(I32, scale)
    # The host can't legalize these at many widths.
    return b.either(
        lambda: b.intrinsic(type, f"{name}.fix{'.sat' * saturates}", *operands), lambda: constant(type, *results)
    )


def extremes(b: Builder, type: Type) -> Value:
    return b.intrinsic(type, b.one_of("smin smax umin umax"), *_close_pair(b, type))


def absolute(b: Builder, type: Type) -> Value:
    if width(type) > 1 and b.chance(0.3):
        return b.intrinsic(type, "abs", b.binary("or", b.value(type), 1), "i1 true")
    return b.intrinsic(type, "abs", b.value(type), "i1 false")


def byte_swap(b: Builder, type: Type) -> Value:
    whole = like(type, Int(width(type) + -width(type) % 16))
    return b.resize(b.intrinsic(whole, "bswap", b.value(whole)), type)


def bit_reverse(b: Builder, type: Type) -> Value:
    return b.intrinsic(type, "bitreverse", b.value(type))


def bit_count(b: Builder, type: Type) -> Value:
    name, operand = b.one_of("ctpop ctlz cttz"), b.value(type)
    if name == "ctpop":
        return b.intrinsic(type, name, operand)
    if b.chance(0.3):
        return b.intrinsic(type, name, b.binary("or", operand, 1 << b.rng.randrange(width(type))), "i1 true")
    return b.intrinsic(type, name, operand, "i1 false")


def funnel_shift(b: Builder, type: Type) -> Value:
    high = b.value(type)
    low = high if b.chance(0.3) else b.value(type)
    amount = b.value(type) if b.chance(0.5) else b.below(type, 2 * width(type) + 1)
    name, bits = b.one_of("fshl fshr"), width(type)
    if bits <= HOST_INTEGER_BITS and lanes(type) == 1:  # the host is wrong about a lane that is shifted by a constant 0
        return b.intrinsic(type, name, high, low, amount)

    def by_shifts() -> Value:
        both, distance = like(type, Int(2 * bits)), b.binary("urem", amount, bits)
        joined = b.binary("or", b.binary("shl", b.resize(high, both), bits), b.resize(low, both))
        distance = b.binary("sub", constant(type, bits), distance) if name == "fshl" else distance
        return b.resize(b.binary("lshr", joined, b.resize(distance, both)), type)

    return b.either(lambda: b.intrinsic(type, name, high, low, amount), by_shifts)


def hint(b: Builder, type: Type) -> Value:
    """Markers that must leave a value as it is."""
    value, scalar = b.value(type), b.value(b.scalar(Kind.INT | Kind.BOOL, 64))
    expected = constant(scalar.type, 1)
    forms: list[Callable[[], object]] = [
        lambda: b.observe(b.intrinsic(scalar.type, "expect", scalar, expected)),
        lambda: b.observe(b.intrinsic(scalar.type, "expect.with.probability", scalar, expected, "double 0.75")),
        lambda: b.effect("assume", b.compare("icmp ne", b.binary("or", scalar, b.loaded(scalar.type, [1])), 0)),
        lambda: b.do('call void @llvm.assume(i1 true) [ "align"(ptr addrspace(1) %in, i64 8) ]'),
        lambda: b.effect(b.one_of("donothing sideeffect")),
        lambda: b.effect("prefetch", "ptr addrspace(1) %in", "i32 0", "i32 3", "i32 1"),
    ]
    b.rng.choice(forms)()
    b.observe(scalar)
    return value


def carryless_multiply(b: Builder, type: Type) -> Value:
    lefts, rights = b.sample(type), b.sample(type)
    products = [
        reduce(operator.xor, (left << at for at in range(width(type)) if right >> at & 1), 0)
        for left, right in zip(lefts, rights, strict=True)
    ]
    operands = b.exactly(type, lefts), b.exactly(type, rights)
    return b.either(lambda: b.intrinsic(type, "clmul", *operands), lambda: constant(type, *products))


def query(b: Builder, _: Type) -> None:
    """Questions that have one answer, and annotations, which give back their operand."""
    number, wants_least = b.loaded(I32, b.sample(I32)), b.chance(0.5)
    answers: dict[str, tuple[Value, *tuple[object, ...]]] = {
        "is.constant": (constant(I1, 0), number),
        "get.rounding": (constant(I32, 1),),
        "objectsize": (constant(I64, wants_least - 1), IN, constant(I1, wants_least), "i1 false", "i1 false"),
        "annotation": (number, number, "ptr null", "ptr null", "i32 1"),
        "launder.invariant.group": (IN, IN),
    }
    name, (answer, *arguments) = b.rng.choice([*answers.items()])
    b.observe(b.either(lambda: b.intrinsic(answer.type, name, *arguments), lambda: answer))
