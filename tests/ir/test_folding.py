"""Whatever is folded has the value that the operation would have had, for all operands of a few bits."""

import itertools

import pytest

from spirvgen.ir.constants import constant, known_bits
from spirvgen.ir.folding import fold_binary, fold_cast, fold_compare
from spirvgen.ir.ops import INTEGER_BINARY
from spirvgen.ir.types import FLOAT, I1, I8, I32, int_type, pointer_type, vector_type
from spirvgen.ir.values import Argument, Composite, Null, Scalar, Undef

I3 = int_type(3)


def signed(bits, width):
    return bits - (1 << width) if bits >= 1 << width - 1 else bits


def evaluate(op, a, b, width):
    """None where LLVM's result is poison, and for the operations that must be left alone."""
    results = {"add": a + b, "sub": a - b, "mul": a * b, "and": a & b, "or": a | b, "xor": a ^ b}
    if b < width:
        results |= {"shl": a << b, "lshr": a >> b, "ashr": signed(a, width) >> b}
    return results[op] % (1 << width) if op in results else None


@pytest.mark.parametrize("type", [I1, I3, vector_type(I3, 2)], ids=str)
@pytest.mark.parametrize("op", sorted(INTEGER_BINARY))
def test_binary(op, type):
    numbers = range(1 << type.bits)
    for a, b, a_is_known, b_is_known in itertools.product(numbers, numbers, [True, False], [True, False]):
        left = constant(type, a) if a_is_known else Argument(type)
        right = constant(type, b) if b_is_known else Argument(type)
        folded, expected = fold_binary(op, left, right), evaluate(op, a, b, type.bits)
        if "div" in op or "rem" in op:
            assert folded is None
        elif folded and expected is not None:
            assert (folded.type, {left: a, right: b}.get(folded, known_bits(folded))) == (type, expected)
        elif a_is_known and b_is_known and expected is not None:
            assert op == "ashr"


@pytest.mark.parametrize(("op", "number"), [("add", 0), ("mul", 1), ("and", -1), ("or", 0), ("xor", 0)])
def test_a_neutral_operand_goes_on_either_side(op, number):
    value = Argument(I8)
    assert fold_binary(op, value, Scalar(I8, number)) is fold_binary(op, Scalar(I8, number), value) is value


def test_lanes_that_differ_or_are_undefined_are_not_folded():
    pair = vector_type(I8, 2)
    for lane in (Scalar(I8, 1), Undef(I8)):
        assert fold_binary("add", Argument(pair), Composite(pair, [Scalar(I8, 0), lane])) is None
    assert known_bits(fold_binary("mul", Argument(pair), Null(pair))) == 0


def test_a_huge_shift_takes_no_memory():
    wide = int_type(64)
    assert fold_binary("shl", Scalar(wide, 1), Scalar(wide, 1 << 62)).bits == 0


def test_compare():
    for a, b in itertools.product(range(8), repeat=2):
        expected = {"eq": a == b, "ne": a != b}
        for prefix, x, y in (("u", a, b), ("s", signed(a, 3), signed(b, 3))):
            expected |= {f"{prefix}lt": x < y, f"{prefix}le": x <= y, f"{prefix}gt": x > y, f"{prefix}ge": x >= y}
        assert {name: fold_compare(name, Scalar(I3, a), Scalar(I3, b)).bits for name in expected} == expected
    assert fold_compare("eq", Argument(I3), Scalar(I3, 0)) is None


@pytest.mark.parametrize(
    ("op", "type", "bits"),
    [
        ("trunc", I3, 0b110),
        ("zext", int_type(40), 0xBF80_0006),
        ("sext", int_type(40), 0xFF_BF80_0006),
        ("bitcast", FLOAT, 0xBF80_0006),
    ],
)
def test_cast(op, type, bits):
    folded = fold_cast(op, Scalar(I32, 0xBF80_0006), type)
    assert (folded.type, folded.bits) == (type, bits)


@pytest.mark.parametrize(
    ("op", "type"), [("sitofp", FLOAT), ("bitcast", vector_type(I8, 4)), ("inttoptr", pointer_type(1))]
)
def test_a_cast_that_is_left(op, type):
    assert fold_cast(op, Scalar(I32, 1), type) is None
