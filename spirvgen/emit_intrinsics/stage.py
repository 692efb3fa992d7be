"""The stage's passes, in order."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import Stage, function_pass
from spirvgen.emit_intrinsics.pointees import deduce_pointees
from spirvgen.ir.ops import CORE
from spirvgen.ir.types import PointerType
from spirvgen.ir.values import Constant, Function, Instruction, Null, Scalar, Undef, Value

_LANE_ACCESSES: Final = frozenset({"extractelement", "insertelement"})


@function_pass("track-constants")
def track_constants(job: Job, function: Function) -> None:
    used: dict[Value, None] = {}
    for block in function.blocks:
        for instruction in block.instructions:
            for operand in instruction.operands:
                if isinstance(operand, Constant) and operand not in used and not _is_bound_later(operand, instruction):
                    used[operand] = None
    function.constants = list(used)


def _is_bound_later(constant: Constant, user: Instruction) -> bool:
    """A number that may become a literal, and a null pointer, whose type its user decides."""
    if isinstance(constant, Scalar):
        is_lane = user.op in _LANE_ACCESSES and constant is user.operands[-1]
        return user.op not in CORE or (is_lane and user.operands.count(constant) == 1)
    return isinstance(constant, (Null, Undef)) and isinstance(constant.type, PointerType)


EMIT_INTRINSICS: Final = Stage("emit-intrinsics", [deduce_pointees, track_constants])
