"""The pass."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.diagnostics import error
from spirvgen.ir.blame import blame
from spirvgen.ir.ops import MATRIX
from spirvgen.ir.values import Function
from spirvgen.matrix.lowering import lower_function

ATTRIBUTE: Final = "may-contain-matrix-intrinsics"


def lower_matrices(context: Context, function: Function) -> None:
    """No released clang sets the attribute, so only an option makes it binding."""
    first = next((one for one in function.instructions() if one.op in MATRIX), None)
    if first and context.options.verify_matrix_attribute and ATTRIBUTE not in function.attributes:
        message = f'{first.op} is called in a function that lacks the attribute "{ATTRIBUTE}"'
        fix = "add the attribute, or leave out --verify-matrix-attribute"
        raise blame(first, error("matrix-attribute", message, fix))
    if first:
        lower_function(context, function)
    function.attributes.pop(ATTRIBUTE, None)
