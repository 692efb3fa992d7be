"""Subgroup operations on a target that has none. OpenCL lets it choose their size, so each work-item is a subgroup."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Final

from spirvgen.driver.job import Job
from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.barriers import Scope
from spirvgen.ir.constants import constant, float_constant, known_bits, zero
from spirvgen.ir.types import I1, I32, VOID, Type
from spirvgen.ir.values import Instruction, Undef, Value
from spirvgen.spirv import grammar

_EXCLUSIVE: Final = grammar.mask_of("GroupOperation", "ExclusiveScan")
_MOVES: Final = "All Any Broadcast BroadcastFirst Shuffle ShuffleXor ShuffleUp ShuffleDown RotateKHR"
NEUTRAL: Final[dict[str, Callable[[Type], Value]]] = {
    **dict.fromkeys(["IAdd", "FAdd", "UMax", "BitwiseOr", "BitwiseXor", "LogicalOr", "LogicalXor"], zero),
    **dict.fromkeys(["UMin", "BitwiseAnd", "LogicalAnd"], lambda type: constant(type, -1)),
    "IMul": lambda type: constant(type, 1),
    "SMin": lambda type: constant(type, (1 << type.bits - 1) - 1),
    "SMax": lambda type: constant(type, 1 << type.bits - 1),
    "FMul": lambda type: float_constant(type, 1),
    "FMin": lambda type: float_constant(type, math.inf),
    "FMax": lambda type: float_constant(type, -math.inf),
}


def has_subgroups(job: Job) -> bool:
    return job.requirements.allows("Capability", "GroupNonUniform")


def _combined(name: str, x: Expander, type: Type, extent: Value, value: Value, *_: Value) -> Value:
    return NEUTRAL[name](type) if known_bits(extent) == _EXCLUSIVE else value


def _own_bit(x: Expander, type: Type, ballot: Value, *_: Value) -> Value:
    return x.resize(x.and_(x.member(ballot, 0), 1), type)


# Each is given the type of the result, and the operands after the scope.
_ALONE: Final[dict[str, Callable[..., Value]]] = {
    **dict.fromkeys(_MOVES.split(), lambda x, type, value, *_: value),
    **{name: partial(_combined, name) for name in NEUTRAL},
    **dict.fromkeys(["Elect", "AllEqual"], lambda *_: constant(I1, 1)),
    **dict.fromkeys(["InverseBallot", "BallotBitExtract"], _own_bit),
    **dict.fromkeys(["BallotFindLSB", "BallotFindMSB"], lambda x, type, _: zero(type)),
    "Ballot": lambda x, type, vote: x.compose(type, [x.resize(vote, I32), *[zero(I32)] * 3]),
    "BallotBitCount": lambda x, type, extent, ballot: _combined("IAdd", x, type, extent, _own_bit(x, type, ballot)),
}


def _alone(name: str, x: Expander, instruction: Instruction) -> Value | None:
    return None if has_subgroups(x.job) else _ALONE[name](x, instruction.type, *instruction.operands[1:])


def _barrier(x: Expander, barrier: Instruction) -> Value | None:
    """There is no one to wait for, but it may still order memory for a wider scope."""
    execution, scope, semantics = barrier.operands
    if known_bits(execution) != Scope.SUBGROUP or has_subgroups(x.job):
        return None
    return Undef(VOID) if known_bits(scope) == Scope.SUBGROUP else x.op("spirv.MemoryBarrier", VOID, scope, semantics)


RULES: Final[dict[str, Rule]] = {
    **{f"spirv.GroupNonUniform{name}": partial(_alone, name) for name in _ALONE},
    "spirv.ControlBarrier": _barrier,
}
