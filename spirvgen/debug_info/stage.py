"""The two passes. The rest of the package is imported only for a module that has debug info."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.ir.values import Function

INSTRUCTION_SET: Final = "NonSemantic.Shader.DebugInfo.100"
EXTENSION: Final = "SPV_KHR_non_semantic_info"
MARKER: Final = "dbg.marker"
_VARIABLE_RECORDS: Final = frozenset({"dbg.declare", "dbg.value", "dbg.assign"})


def _is_wanted(context: Context) -> bool:
    return "llvm.dbg.cu" in context.module.metadata.texts and not context.options.strip


def detach_records(context: Context) -> None:
    """Records that are left as they are get dropped with the first rewrite."""
    if _is_wanted(context) and EXTENSION in context.target.extensions:
        context.for_each_function(_detach)


def _detach(function: Function) -> None:
    """A record becomes a marker with no operand, so that no pass counts it as a use, or has to legalize it."""
    for record in function.instructions():
        if record.op in _VARIABLE_RECORDS:
            value = record.operands.pop() if record.operands else None
            record.op, record.detail = MARKER, (record.op, value and value.type, record.detail)
            if value:
                function.observed[record] = value


def describe_source(context: Context) -> None:
    if _is_wanted(context):
        from spirvgen.debug_info.module import describe_module

        describe_module(context, EXTENSION in context.target.extensions)
