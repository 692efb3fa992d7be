"""Float instructions and intrinsics whose results are exact. Only coarse numbers are returned: see `samples`."""

from __future__ import annotations

import math

from ..builder import Builder
from ..ir_types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I16,
    I32,
    I64,
    Float,
    Int,
    Struct,
    Type,
    float_element,
    lanes,
    like,
    width,
)
from ..samples import FLOATS, INTS, random_finite, random_float, random_int
from ..writer import HOST_INTEGER_BITS, Value, constant, poison

# A function, and then its cases: arguments and a result. That of `sincos` is the cosine.
_SPECIAL_CASES: list[tuple[str, *tuple[tuple[float, ...], ...]]] = [
    *((name, (0.0, 0.0), (-0.0, -0.0)) for name in ("sin", "tan", "asin", "atan", "sinh")),
    *((name, (0.0, 1), (-0.0, 1)) for name in ("cos", "sincos", "sincospi")),
    *((name, (0.0, 1), (-math.inf, 0.0), (math.inf, math.inf)) for name in ("exp", "exp2", "exp10")),
    *((name, (1, 0.0), (0.0, -math.inf), (-1, math.nan)) for name in ("log", "log2", "log10")),
    ("sqrt", (-0.0, -0.0), (math.inf, math.inf), (-1, math.nan)),
    ("acos", (1, 0.0), (2, math.nan)),
    ("cosh", (0.0, 1), (-math.inf, math.inf)),
    ("tanh", (-0.0, -0.0)),
    ("atan2", (0.0, 3, 0.0), (-0.0, 3, -0.0)),
    ("pow", (3, 0.0, 1), (1, math.nan, 1), (-0.0, 3, -0.0)),
    ("powi", (0.0, 1), (math.inf, 1)),
]


def finite(b: Builder, type: Type) -> Value:
    return b.given(type, lambda: random_finite(b.rng, float_element(type)))


def small_integers(b: Builder, type: Type) -> Value:
    """Operands so simple that no order of evaluation rounds."""
    return b.given(type, lambda: b.rng.randint(1, 11))


def positive_zeros(b: Builder, value: Value) -> Value:
    """`value`, with the sign of its zeros hidden."""
    return b.binary("fadd", value, 0)


def _convert(b: Builder, value: Value, format: Float) -> Value:
    if float_element(value.type) == format:
        return value
    return b.cast("fpext" if format.bits > width(value.type) else "fptrunc", value, like(value.type, format))


def arithmetic(b: Builder, type: Type) -> Value:
    return b.binary(b.one_of("fadd fsub"), b.value(type), b.value(type))


def remainder(b: Builder, type: Type) -> Value:
    return b.binary("frem", b.value(type), b.value(type))


def product(b: Builder, type: Type) -> None:
    b.observe(b.binary("fmul", b.value(type), b.value(type)))


def uncontracted(b: Builder, type: Type) -> None:
    rounded = b.binary("fmul", finite(b, type), finite(b, type))
    b.observe(b.binary(b.one_of("fadd fsub"), rounded, finite(b, type)))


def fused(b: Builder, type: Type) -> None:
    if b.chance(0.25):  # fmuladd may fuse or not
        b.observe(b.intrinsic(type, "fmuladd", *(small_integers(b, type) for _ in range(3))))
        return
    if width(type) > 16:
        b.observe(b.intrinsic(type, "fma", *(b.value(type) for _ in range(3))))
        return
    operands = [finite(b, type) for _ in range(3)]

    def through_double() -> Value:  # the host would round twice, through float
        exact = b.intrinsic(like(type, DOUBLE), "fma", *(_convert(b, operand, DOUBLE) for operand in operands))
        return _convert(b, exact, float_element(type))

    b.observe(b.either(lambda: b.intrinsic(type, "fma", *operands), through_double))


def fast_math(b: Builder, type: Type) -> Value:
    flags = b.one_of("fast nnan ninf nsz arcp contract reassoc afn")
    scaled = b.binary(f"fmul {flags}", small_integers(b, type), small_integers(b, type))
    return b.binary(f"fadd {flags}", scaled, small_integers(b, type))


def compare(b: Builder, type: Type) -> Value:
    predicate = b.one_of("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true")
    operands = b.alike(type, FLOATS)
    return b.compare(f"fcmp {predicate}", b.value(operands), b.value(operands))


def classify(b: Builder, type: Type) -> Value:
    mask = b.rng.choice([b.rng.getrandbits(10), 1 << b.rng.randrange(10)])
    mask = mask & ~1 | mask >> 1 & 1  # arithmetic may make either kind of NaN, so ask for both or neither
    value = b.value(b.alike(type, FLOATS))

    def test(operand: Value) -> Value:
        return b.intrinsic(like(operand.type, I1), "is.fpclass", operand, constant(I32, mask))

    return b.either(lambda: test(value), lambda: b.by_lane(value, test))  # the host aborts on odd vectors


def _min_max_operands(b: Builder, type: Type) -> list[Value]:
    if b.chance(0.3):
        return [b.given(type, lambda: b.rng.choice([0.0, -0.0, 0.0, -0.0, math.nan, -1.0, 1.0])) for _ in range(2)]
    return [b.value(type), b.value(type)]


def min_max_num(b: Builder, type: Type) -> Value:
    return positive_zeros(b, b.intrinsic(type, b.one_of("minnum maxnum"), *_min_max_operands(b, type)))


def minimum_maximum(b: Builder, type: Type) -> Value:
    return b.intrinsic(type, b.one_of("minimum maximum"), *_min_max_operands(b, type))


def minimum_maximum_num(b: Builder, type: Type) -> Value:
    return b.intrinsic(type, b.one_of("minimumnum maximumnum"), *_min_max_operands(b, type))


def sign(b: Builder, type: Type) -> Value:
    name, value = b.one_of("fneg fabs copysign copysign canonicalize arithmetic.fence"), b.value(type)
    if name == "fneg":
        return b.emit(type, f"fneg {value}")
    if name == "copysign":  # the sign of a computed NaN is open
        return b.intrinsic(type, name, value, b.leaf(type, nan=False))
    if name == "fabs":
        return b.intrinsic(type, name, value)
    return b.either(lambda: b.intrinsic(type, name, value), lambda: value)


def _opaque(b: Builder, value: Value) -> Value:
    """PoCL's rounding functions fold to poison if its optimizer knows that the operand is beyond any integer."""
    integers = like(value.type, Int(width(value.type)))
    hidden = b.binary("xor", b.cast("bitcast", value, integers), b.loaded(integers, [0] * lanes(integers)))
    return b.cast("bitcast", hidden, value.type)


def rounding(b: Builder, type: Type) -> Value:
    return b.intrinsic(type, b.one_of("floor ceil trunc rint nearbyint round roundeven"), _opaque(b, b.value(type)))


def round_to_integer(b: Builder, type: Type) -> None:
    name = b.one_of("lround llround lrint llrint")
    type = float_element(type) if name == "llround" else type
    result, value = like(type, I64 if name.startswith("ll") or b.chance(0.5) else I32), finite(b, type)

    def in_two_steps() -> Value:  # the host lacks these for small floats and for vectors
        # Not `rint`, which it fuses with the cast into an instruction that crashes on an unaligned vector.
        return b.cast("fptosi", b.intrinsic(type, "round" if name.endswith("round") else "nearbyint", value), result)

    b.observe(b.either(lambda: b.intrinsic(result, name, value), in_two_steps))


def ldexp(b: Builder, type: Type) -> Value:
    format, value = float_element(type), b.value(type)
    exponent = b.given(like(type, I32), lambda: b.rng.choice([0, 1, 3, b.rng.randint(0, 2 * format.bias)]))
    if b.chance(0.3):
        down = b.given(like(type, I32), lambda: -b.rng.randint(1, format.bias // 2))
        b.observe(_ldexp(b, value, down))
    return _ldexp(b, value, exponent)


def _ldexp(b: Builder, value: Value, exponent: Value) -> Value:
    def through_double() -> Value:
        exact = b.intrinsic(like(value.type, DOUBLE), "ldexp", _convert(b, value, DOUBLE), exponent)
        return _convert(b, exact, float_element(value.type))

    return b.either(lambda: b.intrinsic(value.type, "ldexp", value, exponent), through_double)


def frexp(b: Builder, type: Type) -> None:
    value = b.value(type)

    def call(operand: Value) -> Value:
        return b.intrinsic(Struct((operand.type, like(operand.type, I32))), "frexp", operand)

    def by_lane() -> Value:  # the host aborts on some vectors
        fraction = b.by_lane(value, lambda lane: b.extract(call(lane), (0,)))
        exponent = b.by_lane(value, lambda lane: b.extract(call(lane), (1,)))
        return b.insert(b.insert(poison(Struct((type, exponent.type))), fraction, (0,)), exponent, (1,))

    pair = b.either(lambda: call(value), by_lane)
    b.observe(b.extract(pair, (0,)))
    is_finite = b.compare("fcmp ord", b.binary("fsub", value, value), 0)  # else the exponent is open
    b.observe(b.select(is_finite, b.extract(pair, (1,)), constant(like(type, I32), 0)))


def modf(b: Builder, type: Type) -> Value:
    value, pair = _opaque(b, b.value(type)), Struct((type, type))

    def through_double() -> Value:  # the host has no modf for small floats
        double = _convert(b, value, DOUBLE)
        exact, result = b.intrinsic(Struct((double.type, double.type)), "modf", double), poison(pair)
        for path in (0,), (1,):
            result = b.insert(result, _convert(b, b.extract(exact, path), float_element(type)), path)
        return result

    parts = b.either(lambda: b.intrinsic(pair, "modf", value), through_double)
    b.observe(b.extract(parts, (0,)))
    return b.extract(parts, (1,))


def resize(b: Builder, type: Type) -> None:
    source, target = float_element(type), float_element(b.alike(type, FLOATS))
    if source.bits == target.bits:
        target = DOUBLE if source != DOUBLE else float_element(b.alike(type, FLOATS))
    if target.bits >= source.bits:
        b.observe(_convert(b, b.value(type), target))
        return

    def near_a_tie() -> float:  # where rounding twice gives another result
        tie = (b.rng.getrandbits(target.fraction) | 1 << target.fraction) + 0.5
        nudge = b.rng.choice([-1, 0, 1]) * 2.0 ** (target.fraction - source.fraction)
        return b.rng.choice([1, -1]) * math.ldexp(tie + nudge, b.rng.randint(-12, 5))

    b.observe(_convert(b, b.given(type, b.rng.choice([near_a_tie, lambda: random_float(b.rng, source)])), target))


def from_integer(b: Builder, type: Type) -> Value:
    signed, source = b.chance(0.5), b.alike(type, INTS)
    spare = width(source) - float_element(type).fraction - 2

    def near_a_tie() -> int:
        tie = (b.rng.getrandbits(width(source)) >> spare | 1) << spare >> b.rng.choice([0, 1, b.rng.randint(0, spare)])
        return tie + b.rng.choice([-1, 0, 1])

    value = b.given(source, near_a_tie) if spare > 0 and b.chance(0.4) else b.value(source)
    opcode = "sitofp" if signed else "uitofp"
    if width(source) <= 64 and float_element(type) != BFLOAT:
        return b.cast(opcode, value, type)
    return b.either(lambda: b.cast(opcode, value, type), lambda: _rounded_once(b, value, signed, float_element(type)))


def _rounded_once(b: Builder, value: Value, signed: bool, format: Float) -> Value:
    """The host rounds twice on its way to bfloat, and mishandles wide integers, so spell the conversion out."""
    wide, double = like(value.type, Int(max(width(value.type), 64))), like(value.type, DOUBLE)
    value = b.resize(value, wide, signed)
    magnitude = b.intrinsic(wide, "abs", value, "i1 false") if signed else value
    kept = 63 if format == DOUBLE else 53
    zeros = b.intrinsic(wide, "ctlz", magnitude, "i1 false")
    excess = b.intrinsic(wide, "usub.sat", constant(wide, width(wide) - kept), zeros)
    top = b.binary("lshr", magnitude, excess)
    sticky = b.resize(b.compare("icmp ne", b.binary("shl", top, excess), magnitude), wide)
    mantissa = b.cast("sitofp", b.resize(b.binary("or", top, sticky), like(wide, I64)), double)
    result = b.intrinsic(double, "ldexp", mantissa, b.resize(excess, like(wide, I32)))
    if signed:
        result = b.select(b.compare("icmp slt", value, 0), b.emit(double, f"fneg {result}"), result)
    return _convert(b, result, format)


def to_integer(b: Builder, type: Type) -> Value:
    signed, source = b.chance(0.5), b.alike(type, FLOATS)
    bits = min(width(type) - signed, float_element(source).bias)

    def in_range() -> float:
        whole = random_int(b.rng, bits) if bits else 0
        whole = whole >> max(whole.bit_length() - 53, 0) << max(whole.bit_length() - 53, 0)
        if signed and b.chance(0.1):
            return -float(1 << bits)
        number = whole + (b.rng.choice([0, 0.5, 0.75]) if whole < 1 << 50 else 0.0)
        return -number if signed and b.chance(0.5) else number

    return b.cast("fptosi" if signed else "fptoui", b.given(source, in_range), type)


def to_integer_saturating(b: Builder, type: Type) -> Value:
    source = b.alike(type, FLOATS)

    def near_a_limit() -> float:
        return b.rng.choice([1, -1]) * b.rng.choice([0.5, 0.75, 1 - 2**-53, 1, 1.5]) * 2.0 ** min(width(type), 1023)

    value = b.given(source, near_a_limit) if b.chance(0.4) else b.value(source)
    opcode = b.one_of("fptosi fptoui")
    if width(type) <= HOST_INTEGER_BITS and width(source) > 16:
        return b.intrinsic(type, f"{opcode}.sat", value)
    return b.either(lambda: b.intrinsic(type, f"{opcode}.sat", value), lambda: _clamped(b, opcode, value, type))


def _clamped(b: Builder, opcode: str, value: Value, type: Type) -> Value:
    """The host aborts on wide results, and can be wrong about bfloat."""
    double, signed = _convert(b, value, DOUBLE), opcode == "fptosi"
    bits = width(type) - signed
    limit = 2.0**bits if bits < 1024 else math.inf
    result = b.cast(opcode, double, type)
    for test, bound, clamp in ("oge", limit, (1 << bits) - 1), ("ole", -limit if signed else 0, -signed << bits):
        result = b.select(b.compare(f"fcmp {test}", double, DOUBLE.encode(bound)), constant(type, clamp), result)
    return b.select(b.compare("fcmp uno", double, double), constant(type, 0), result)


def special_case(b: Builder, type: Type) -> None:
    """The inexact functions, on the arguments for which C and OpenCL prescribe the result."""
    name, *cases = b.rng.choice(_SPECIAL_CASES)
    chosen = zip(*b.rng.choices(cases, k=lanes(type)), strict=True)
    *arguments, results = ([float_element(type).encode(number) for number in column] for column in chosen)
    operands = [b.exactly(type, column) for column in arguments]
    if name == "powi":
        operands.append(b.exactly(I32, [0]))
    if name.startswith("sincos"):
        pair = Struct((type, type))
        both = constant(pair, *arguments[0], *results)
        b.observe(b.either(lambda: b.intrinsic(pair, name, *operands), lambda: both))
    else:
        b.observe(b.either(lambda: b.intrinsic(type, name, *operands), lambda: constant(type, *results)))


def constrained(b: Builder, type: Type) -> None:
    name, left, right = b.one_of("fadd fsub fmul fcmp floor"), b.value(type), b.value(type)
    rounding, exceptions = f'metadata !"round.{b.one_of("dynamic tonearest")}"', 'metadata !"fpexcept.ignore"'

    def call(result: Type, *arguments: object) -> Value:
        return b.intrinsic(result, f"experimental.constrained.{name}", *arguments, exceptions)

    if name == "fcmp":
        test = b.one_of("oeq olt uge une")
        forms = (
            lambda: call(like(type, I1), left, right, f'metadata !"{test}"'),
            lambda: b.compare(f"fcmp {test}", left, right),
        )
    elif name == "floor":
        forms = lambda: call(type, left), lambda: b.intrinsic(type, name, left)
    else:
        forms = lambda: call(type, left, right, rounding), lambda: b.binary(name, left, right)
    b.observe(b.either(*forms))


def half_bits(b: Builder, _: Type) -> None:
    bits, number = b.exactly(I16, b.sample(HALF, nan=False)), finite(b, FLOAT)
    b.observe(
        b.either(
            lambda: b.intrinsic(FLOAT, "convert.from.fp16", bits),
            lambda: _convert(b, b.cast("bitcast", bits, HALF), FLOAT),
        )
    )
    b.observe(
        b.either(
            lambda: b.intrinsic(I16, "convert.to.fp16", number),
            lambda: b.cast("bitcast", _convert(b, number, HALF), I16),
        )
    )


def directed_rounding(b: Builder, type: Type) -> None:
    target = FLOAT if float_element(type) == DOUBLE else float_element(type)
    source = DOUBLE if target == FLOAT else b.rng.choice([FLOAT, DOUBLE])
    mode, numbers = b.one_of("towardzero upward downward"), [random_finite(b.rng, source) for _ in range(lanes(type))]

    def rounded(number: float) -> int:
        is_inexact = source.encode(number) % (1 << source.fraction - target.fraction) != 0
        return target.encode(number) + (is_inexact and mode == ("upward" if number > 0 else "downward"))

    value, result = b.exactly(like(type, source), [*map(source.encode, numbers)]), like(type, target)
    b.observe(
        b.either(
            lambda: b.intrinsic(result, "fptrunc.round", value, f'metadata !"round.{mode}"'),
            lambda: constant(result, *map(rounded, numbers)),
        )
    )
