"""The pass. It imports the rest of the stage only once a function needs it."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.diagnostics import CompileError, Diagnostic
from spirvgen.ir.values import Function

ATTRIBUTE: Final = "may-contain-matrix-intrinsics"


def lower_matrices(context: Context, function: Function) -> None:
    if ATTRIBUTE in function.attributes:
        from spirvgen.matrix.lowering import lower_function

        lower_function(context, function)
        del function.attributes[ATTRIBUTE]
    elif context.options.verify_matrix_attribute:
        _refuse_intrinsics(function)


def _refuse_intrinsics(function: Function) -> None:
    for instruction in function.instructions():
        if instruction.op.startswith("llvm.matrix."):
            message = f'{instruction.op} is called in a function that lacks the attribute "{ATTRIBUTE}"'
            fix = "add the attribute, or leave out --verify-matrix-attribute"
            raise CompileError(Diagnostic("matrix-attribute", message, fix, instruction=instruction.source.strip()))
