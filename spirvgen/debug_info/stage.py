"""The two passes."""

from __future__ import annotations

from collections.abc import Container
from typing import Final

from spirvgen.context import Context
from spirvgen.ir.ops import DEBUG_RECORDS
from spirvgen.ir.values import Function

INSTRUCTION_SET: Final = "NonSemantic.Shader.DebugInfo.100"
_EXTENSION: Final = "SPV_KHR_non_semantic_info"
_VARIABLE_RECORDS: Final = ("dbg.declare", "dbg.value", "dbg.assign")


def detach_records(context: Context) -> None:
    """A record loses its operand, so that no pass counts it as a use or has to legalize it. Unwanted ones go."""
    is_wanted = _EXTENSION in context.target.extensions and not context.options.strip
    for function in context.module.definitions():
        drop_records(function, but=_VARIABLE_RECORDS if is_wanted else ())
        for record in function.instructions():
            if record.op in DEBUG_RECORDS:
                value = record.operands.pop() if record.operands else None
                if value:
                    function.observed[record] = value


def drop_records(function: Function, but: Container[str] = ()) -> None:
    for block in function.blocks:
        block.instructions = [one for one in block.instructions if one.op not in DEBUG_RECORDS or one.op in but]


def describe_source(context: Context) -> None:
    if not context.options.strip:
        from spirvgen.debug_info.module import describe_module

        describe_module(context, _EXTENSION in context.target.extensions)
