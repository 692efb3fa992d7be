"""The cases of LLVM's plain instructions that SPIR-V has no instruction for, whatever types it has."""

from __future__ import annotations

from typing import Final

from spirvgen.expand.booleans import compare_booleans
from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.legality import container, is_standard
from spirvgen.expand.phis import is_small_aggregate
from spirvgen.expand.traps import unreachable_after_call
from spirvgen.ir.constants import constant, i32
from spirvgen.ir.types import HALF, I32, VOID, PointerType, TargetType, VectorType, is_aggregate, member_types
from spirvgen.ir.values import Instruction, Scalar, Undef, Value


def compare_integers(x: Expander, compare: Instruction) -> Value | None:
    type = compare.operands[0].type
    if isinstance(type, PointerType):
        size_type = x.job.module.size_type
        left, right = (x.op("ptrtoint", size_type, pointer) for pointer in compare.operands)
        return x.icmp(compare.predicate, left, right)
    return compare_booleans(x, compare) if type.bits == 1 else None


def constant_comparison(x: Expander, compare: Instruction) -> Value | None:
    return constant(compare.type, compare.predicate == "true") if compare.predicate in ("true", "false") else None


def select_composite(x: Expander, select: Instruction) -> Value | None:
    """Before SPIR-V 1.4, OpSelect needs a condition for each lane. It never takes handles."""
    (condition, if_true, if_false), type = select.operands, select.type
    if isinstance(type, VectorType) and not isinstance(condition.type, VectorType):
        return x.redo(select, type, x.splat(condition, type), if_true, if_false)
    if is_small_aggregate(x.legality, type):
        whole: Value = Undef(type)  # not `compose`: drivers build that in memory, and misalign a packed struct's fields
        for at in range(len(member_types(type))):
            member = x.select(condition, x.member(if_true, at), x.member(if_false, at))
            whole = x.op("insertvalue", type, whole, member, payload=(at,))
        return whole
    if (is_aggregate(type) and x.is_legal(type)) or isinstance(type, TargetType):
        return x.when(condition, lambda: if_true, if_false)
    return None


def lane_index(x: Expander, access: Instruction) -> Value | None:
    vector, index = access.operands[0].type, access.operands[-1]
    if isinstance(index, Undef) or (isinstance(index, Scalar) and index.bits >= vector.lanes):
        return Undef(access.type)
    if index.type is I32 or (index.type.bits in (16, 64) and x.is_legal(index.type) and x.is_legal(vector)):
        return None
    return x.redo(access, access.type, *access.operands[:-1], x.resize(index, I32))


def switch_on_odd_type(x: Expander, switch: Instruction) -> Value | None:
    """Drivers mishandle a switch on an integer of any other width, even if they have such integers."""
    (selector,), cases = switch.operands, switch.literals
    if is_standard(selector.type) and x.is_legal(selector.type):
        return None
    if selector.type.bits <= x.limb.bits:
        held = container(selector.type)
        return x.redo(switch, VOID, x.resize(selector, held if x.is_legal(held) else x.limb))
    chosen = i32(0)
    for number, case in enumerate(cases, 1):
        chosen = x.select(x.icmp("eq", selector, case), i32(number), chosen)
    return x.terminate("switch", [chosen], switch.blocks, tuple(range(1, len(cases) + 1)))


def convert_half_lanes(x: Expander, cast: Instruction) -> Value | None:
    """Drivers turn a vector's conversion into a call of their library, and not every library has `half`."""
    (value,) = cast.operands
    if not isinstance(cast.type, VectorType) or HALF not in (cast.type.scalar, value.type.scalar) or cast.decorations:
        return None
    return x.compose(cast.type, [x.redo(cast, cast.type.scalar, lane) for lane in x.lanes(value)])


def frozen(x: Expander, freeze: Instruction) -> Value:
    """`poison.py` has seen to it that the operand is some one value."""
    return freeze.operands[0]


RULES: Final[dict[str, Rule]] = {
    **dict.fromkeys(["extractelement", "insertelement"], lane_index),
    **dict.fromkeys(["fpext", "fptrunc", "fptoui", "fptosi", "uitofp", "sitofp"], convert_half_lanes),
    "icmp": compare_integers,
    "fcmp": constant_comparison,
    "select": select_composite,
    "switch": switch_on_odd_type,
    "freeze": frozen,
    "unreachable": unreachable_after_call,
}
