"""Lower matrices. The lowering is loaded only for a module that has some."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import error
from spirvgen.driver.job import Job
from spirvgen.driver.passes import Stage, function_pass
from spirvgen.ir.blame import blame
from spirvgen.ir.ops import MATRIX
from spirvgen.ir.values import Function
from spirvgen.ir.verifier import require

ATTRIBUTE: Final = "may-contain-matrix-intrinsics"


@function_pass("lower-matrices", ops=MATRIX)
def lower_matrices(job: Job, function: Function) -> None:
    """No released clang sets the attribute, so only an option makes it binding."""
    first = next((one for one in function.instructions() if one.op in MATRIX), None)
    if first and job.options.verify_matrix_attribute and ATTRIBUTE not in function.attributes:
        message = f'{first.op} is called in a function that lacks the attribute "{ATTRIBUTE}"'
        fix = "add the attribute, or leave out --verify-matrix-attribute"
        raise blame(first, error("matrix-attribute", message, fix))
    if first:
        from spirvgen.matrix.lowering import lower_function

        lower_function(job, function)
    function.attributes.pop(ATTRIBUTE, None)


def _check(job: Job, function: Function) -> None:
    """No matrix intrinsic is left."""
    for instruction in function.instructions():
        require(instruction.op not in MATRIX, "a matrix intrinsic is left", instruction)


MATRICES: Final = Stage("matrices", [lower_matrices], _check)
