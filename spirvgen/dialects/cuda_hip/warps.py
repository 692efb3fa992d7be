"""Warps and wavefronts, as subgroups of the same width.

Everything is built from two instructions, a shuffle and a ballot, since more drivers have these than the others.
"""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import Final

from spirvgen.dialects.call import Call, enumerant
from spirvgen.dialects.cuda_hip.synchronization import barrier
from spirvgen.dialects.cuda_hip.waves import wave_width
from spirvgen.ir.constants import constant, i32
from spirvgen.ir.terms import Term, repeat
from spirvgen.ir.types import I32, PointerType, StructType, int_type, vector_type
from spirvgen.ir.values import Value

REDUCTIONS: Final = {
    **{op: op for op in ("add", "and", "or", "xor")},
    **{"min": "llvm.smin", "max": "llvm.smax", "umin": "llvm.umin", "umax": "llvm.umax"},
}


def width(call: Call) -> int:
    """Asking makes each kernel that comes here require the width: see `kernels.require_subgroup_sizes`."""
    function = call.builder.function
    is_amds = call.name.startswith(("llvm.amdgcn.", "__ockl_"))
    mode = ("SubgroupSize", wave_width(function, call.name) if is_amds else 32)
    if mode not in function.modes:
        function.modes.append(mode)
    return mode[1]


def lane(call: Call, variable: str = "SubgroupLocalInvocationId") -> Term:
    width(call)
    return Term(call.builder, call.read_input(variable, I32))


def warp_barrier(call: Call, *_: Term) -> None:
    width(call)
    barrier(call, scope="Subgroup")


def ballot(call: Call, predicate: Term | None = None) -> Term:
    """A bit for each active lane in which the predicate holds."""
    b, bits = call.builder, width(call)
    operands = enumerant("Scope", "Subgroup"), call.condition(predicate.value if predicate else i32(1))
    words = b.op("spirv.GroupNonUniformBallot", vector_type(I32, 4), *operands)
    parts = (Term(b, b.resize(b.member(words, at), int_type(bits))) << 32 * at for at in range(bits // 32))
    return reduce(or_, parts)


def shuffle(call: Call, value: Term, source: Term) -> Term:
    """The `value` of another lane, a word at a time."""
    b, source = call.builder, source & width(call) - 1
    whole = int_type(call.job.module.layout.bit_size(value.type))
    there, back = ("ptrtoint", "inttoptr") if isinstance(value.type, PointerType) else ("bitcast", "bitcast")
    bits, result = value.cast(there, whole), Term(b, constant(whole, 0))
    for shift in range(0, whole.bits, 32):
        word = bits.shifted_down(shift).resized(I32, signed=False).value
        word = b.op("spirv.GroupNonUniformShuffle", I32, enumerant("Scope", "Subgroup"), word, source.value)
        result |= Term(b, b.resize(word, whole)) << shift
    return result.cast(back, value.type)


def read_first_lane(call: Call, value: Term) -> Term:
    return shuffle(call, value, ballot(call).apply("llvm.cttz").resized(I32))


def ptx_shuffle(call: Call, mode: Term, value: Term, offset: Term, limits: Term) -> Value:
    """PTX's `shfl`, whose modes are index, up, down and butterfly. A lane with no source keeps its own value.

    `limits` holds the last lane that may be read, and from bit 8 the lane bits that number a segment of the warp.
    """
    own = lane(call)
    offset, segment = offset & 31, limits.shifted_down(8) & 31
    first, within = own & segment, segment ^ 31
    bound, source = first | limits & within, first | offset & within
    source = source.unless(mode.equals(1), own - offset).unless(mode.equals(2), own + offset)
    source = source.unless(mode.equals(3), own ^ offset)
    is_valid = mode.equals(1).choose(source >= bound, source <= bound)
    return _with_flag(call, shuffle(call, value, is_valid.choose(source, own)), is_valid)


def ptx_vote(call: Call, mode: Term, members: Term, predicate: Term) -> Value:
    """PTX's `vote`, whose modes are all, any, uniform and ballot."""
    ayes, voters = ballot(call, predicate) & members, ballot(call) & members
    is_all, is_none = ayes.equals(voters), ayes.equals(0)
    outcome = mode.equals(1).choose(~is_none, is_all | mode.equals(2) & is_none)
    return _with_flag(call, ayes, outcome) if call.type.bits != 1 else outcome.value


def _with_flag(call: Call, term: Term, flag: Term) -> Value:
    """Some forms of an instruction return a predicate too."""
    return term.x.compose(call.type, [term.value, flag.value]) if isinstance(call.type, StructType) else term.value


def matching(call: Call, value: Term) -> Term:
    """The lanes that hold the same `value`: those that agree in every bit."""

    def iteration(lanes: Term, bit: Term) -> tuple[list[Term], Term]:
        is_set = (value & bit).differs(0)
        others, following = ballot(call, is_set), bit << 1
        return [lanes & is_set.choose(others, ~others), following], following.differs(0)

    return repeat([ballot(call), value.like(1)], iteration)[0]


def all_matching(call: Call, members: Term, value: Term) -> Value:
    is_unanimous = (matching(call, value) & members).equals(ballot(call) & members)
    return _with_flag(call, is_unanimous.choose(members, members.like(0)), is_unanimous)


def reduce_lanes(call: Call, value: Term, members: Term, op: str) -> Term:
    """`op` over the values of the lanes in `members`. Each lane takes every iteration, so that none diverges."""
    lanes = members & ballot(call)
    first = lanes.apply("llvm.cttz").resized(I32)

    def iteration(total: Term, source: Term) -> tuple[list[Term], Term]:
        is_member = (lanes.shifted_down(source.resized(lanes.type, signed=False)) & 1).differs(0)
        total = total.unless(is_member & source.differs(first), total.apply(op, shuffle(call, value, source)))
        following = source + 1
        return [total, following], following.compared("ult", width(call))

    return repeat([shuffle(call, value, first), first.like(0)], iteration)[0]
