"""Tracking the constants and globals that each function uses."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.ir.types import PointerType
from spirvgen.ir.values import Constant, Function, Null, Scalar, Undef, Value

_LANE_ACCESSES: Final = frozenset({"extractelement", "insertelement"})


def track_constants(context: Context, function: Function) -> None:
    """Two kinds are bound only where they are used: a number that may become a literal, and a null pointer."""
    used: list[Value] = []
    for block in function.blocks:
        for instruction in block.instructions:
            if "." in instruction.op:
                used += [value for value in instruction.operands if not isinstance(value, Scalar)]
            elif instruction.op in _LANE_ACCESSES and isinstance(instruction.operands[-1], Scalar):
                used += instruction.operands[:-1]
            else:
                used += instruction.operands
    function.constants = [
        value
        for value in dict.fromkeys(used)
        if isinstance(value, Constant) and not (isinstance(value, Null | Undef) and isinstance(value.type, PointerType))
    ]
