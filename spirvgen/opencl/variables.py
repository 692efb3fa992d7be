"""Variables in global memory, for a target that has none at program scope."""

from __future__ import annotations

from collections import defaultdict

from spirvgen.diagnostics import error
from spirvgen.driver.job import Job
from spirvgen.ir.blame import blame
from spirvgen.ir.cfg import postorder
from spirvgen.ir.ops import DEBUG_RECORDS
from spirvgen.ir.rewrite import globals_used_by
from spirvgen.ir.types import CONSTANT, GLOBAL, pointer_type, space_of
from spirvgen.ir.values import Instruction, Value


def move_to_constant_memory(job: Job) -> None:
    """Those that are only read. Any other is an error if the device is known, since a driver may have more than its
    version promises."""
    module, is_of_device = job.module, job.profile.target.capabilities is not None
    users: dict[Value, list[Instruction]] = defaultdict(list)
    for instruction in (one for function in module.functions for one in function.instructions()):
        for operand in instruction.operands:
            users[operand].append(instruction)
    pointed_at = {symbol for variable in module.variables for symbol in globals_used_by(variable)}

    def elements(pointer: Value) -> list[Value]:
        return [user for user in users[pointer] if user.op == "getelementptr"]

    for variable in [one for one in module.variables if space_of(one.type) == GLOBAL]:
        pointers: list[Value] = postorder([variable], elements)
        is_read = all(_only_reads(user, pointer) for pointer in pointers for user in users[pointer])
        if is_read and variable.initializer and variable not in pointed_at and (is_of_device or variable.is_internal):
            variable.is_constant = True
            for pointer in pointers:
                pointer.type = pointer.annotation = pointer_type(CONSTANT)
        elif is_of_device:
            message = f"@{variable.name} needs variables at program scope, which the target's device lacks"
            job.refuse(blame(variable, error("capability", message, "pass it to the kernels as a buffer")))


def _only_reads(user: Instruction, pointer: Value) -> bool:
    if user.op == "spirv.CopyMemorySized":
        return user.operands[0] is not pointer
    return user.op in ("load", "getelementptr") or user.op in DEBUG_RECORDS
