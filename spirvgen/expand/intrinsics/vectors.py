"""Reductions, and intrinsics that move lanes about."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.constants import constant, i32, known_bits
from spirvgen.ir.types import I32, member_type, member_types
from spirvgen.ir.values import Instruction, Value

_REDUCERS: Final = {
    **{name: name for name in ("add", "mul", "and", "or", "xor", "fadd", "fmul")},
    **{name: f"llvm.{name}" for name in ("smin", "smax", "umin", "umax")},
    **{"fmin": "llvm.minnum", "fmax": "llvm.maxnum", "fminimum": "llvm.minimum", "fmaximum": "llvm.maximum"},
}
_REDUCER_OF: Final = {f"llvm.vector.reduce.{name}": op for name, op in _REDUCERS.items()} | {
    "llvm.vector.partial.reduce.add": "add",
    "llvm.vector.partial.reduce.fadd": "fadd",
}


def _fold(x: Expander, instruction: Instruction, values: Iterable[Value]) -> Value:
    """In order, which floats need."""
    op = _REDUCER_OF[instruction.op]
    return reduce(lambda left, right: x.op(op, left.type, left, right, flags=instruction.flags), values)


def _number(instruction: Instruction) -> int:
    return known_bits(instruction.operands[-1]) or 0


def reduce_lanes(x: Expander, instruction: Instruction) -> Value:
    *start, vector = instruction.operands
    return _fold(x, instruction, [*start, *x.lanes(vector)])


def reduce_partly(x: Expander, instruction: Instruction) -> Value:
    (start, vector), length = instruction.operands, instruction.type.lanes
    slices = [x.shuffle(vector, vector, range(at, at + length)) for at in range(0, vector.type.lanes, length)]
    return _fold(x, instruction, [start, *slices])


def reverse_lanes(x: Expander, instruction: Instruction) -> Value:
    (vector,) = instruction.operands
    return x.shuffle(vector, vector, range(vector.type.lanes)[::-1])


def splice(x: Expander, instruction: Instruction) -> Value:
    length = instruction.type.lanes
    start = _number(instruction) if instruction.op == "llvm.vector.splice.left" else length - _number(instruction)
    return x.shuffle(instruction.operands[0], instruction.operands[1], range(start, start + length))


def extract_slice(x: Expander, instruction: Instruction) -> Value:
    vector, start = instruction.operands[0], _number(instruction)
    return x.shuffle(vector, vector, range(start, start + instruction.type.lanes))


def insert_slice(x: Expander, instruction: Instruction) -> Value:
    (lanes, inserted), start = map(x.lanes, instruction.operands[:2]), _number(instruction)
    return x.compose(instruction.type, lanes[:start] + inserted + lanes[start + len(inserted) :])


def interleave(x: Expander, instruction: Instruction) -> Value:
    rows = zip(*map(x.lanes, instruction.operands), strict=True)
    return x.compose(instruction.type, [lane for row in rows for lane in row])


def deinterleave(x: Expander, instruction: Instruction) -> Value:
    lanes, ways = x.lanes(instruction.operands[0]), len(member_types(instruction.type))
    part = member_type(instruction.type, 0)
    return x.compose(instruction.type, [x.compose(part, lanes[at::ways]) for at in range(ways)])


def steps(x: Expander, instruction: Instruction) -> Value:
    return x.compose(instruction.type, [constant(instruction.type.scalar, at) for at in range(instruction.type.lanes)])


def active_lanes(x: Expander, instruction: Instruction) -> Value:
    base, end = instruction.operands
    left = x.apply("llvm.usub.sat", end, base)
    largest = (1 << left.type.bits) - 1
    return x.compose(instruction.type, [x.icmp("ugt", left, min(at, largest)) for at in range(instruction.type.lanes)])


def count_leading_zero_lanes(x: Expander, instruction: Instruction) -> Value:
    lanes = x.lanes(instruction.operands[0])
    count = constant(instruction.type, len(lanes))
    for at, lane in reversed(list(enumerate(lanes))):
        count = x.select(x.icmp("ne", lane, 0), constant(count.type, at), count)
    return count


def last_active_lane(x: Expander, instruction: Instruction) -> Value:
    vector, mask, result = instruction.operands
    for is_on, lane in zip(x.lanes(mask), x.lanes(vector), strict=True):
        result = x.select(is_on, lane, result)
    return result


def compress(x: Expander, instruction: Instruction) -> Value:
    (vector, mask, result), taken = instruction.operands, i32(0)
    for is_on, lane in zip(x.lanes(mask), x.lanes(vector), strict=True):
        result = x.select(is_on, x.op("insertelement", result.type, result, lane, taken), result)
        taken = x.add(taken, x.resize(is_on, I32))
    return result


def match(x: Expander, instruction: Instruction) -> Value:
    vector, needles, mask = instruction.operands
    return x.and_(reduce(x.or_, [x.icmp("eq", vector, x.splat(one, vector.type)) for one in x.lanes(needles)]), mask)


RULES: Final[dict[str, Rule]] = {
    **{f"vector.reduce.{name}": reduce_lanes for name in _REDUCERS},
    **dict.fromkeys(["vector.partial.reduce.add", "vector.partial.reduce.fadd"], reduce_partly),
    **dict.fromkeys(["vector.splice.left", "vector.splice.right"], splice),
    **{f"vector.interleave{ways}": interleave for ways in range(2, 9)},
    **{f"vector.deinterleave{ways}": deinterleave for ways in range(2, 9)},
    "vector.reverse": reverse_lanes,
    "vector.extract": extract_slice,
    "vector.insert": insert_slice,
    "stepvector": steps,
    "get.active.lane.mask": active_lanes,
    "experimental.cttz.elts": count_leading_zero_lanes,
    "experimental.vector.extract.last.active": last_active_lane,
    "experimental.vector.compress": compress,
    "experimental.vector.match": match,
}
