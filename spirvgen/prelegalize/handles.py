"""SPIR-V's rules for where sampled images and cooperative matrices may go."""

from __future__ import annotations

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.ir.barriers import Scope
from spirvgen.ir.blame import blame
from spirvgen.ir.kernels import fixed_size
from spirvgen.ir.types import MODULE_PRIVATE, PRIVATE, TargetType, space_of, types_within
from spirvgen.ir.values import Function, Instruction, Value
from spirvgen.spirv.handle_rules import handle_kind


def place_sampled_images(function: Function, sampled_images: set[Value]) -> None:
    """What OpSampledImage gives may only be sampled, and only in its own block: elsewhere it is made again."""
    for block in function.blocks:
        instructions, block.instructions = block.instructions, []
        own = sampled_images.intersection(instructions)
        for user in instructions:
            for made in user.operands:
                if made in sampled_images and isinstance(made, Instruction):
                    if user.op not in ("spirv.ImageSampleExplicitLod", "spirv.Image"):
                        fix = "pass on the image and the sampler, or compile with -O1"
                        raise blame(user, unsupported("storing or passing on the result of OpSampledImage", fix))
                    if made not in own:
                        again = user.operands[0] = made.copy(made.type, made.operands.copy())
                        block.instructions.append(again)
            block.instructions.append(user)


def check_matrices(job: Job) -> None:
    """It runs once every type is bound."""
    types = [type for type in job.emission.registry.type_ids if isinstance(type, TargetType)]
    matrices = {type for type in types if handle_kind(type) == "CooperativeMatrixKHR"}
    for variable in job.module.variables if matrices else ():
        is_private = space_of(variable.type) in (PRIVATE, MODULE_PRIVATE)
        if not is_private and not matrices.isdisjoint(types_within([variable.value_type])):
            raise blame(variable, unsupported("a cooperative matrix in a variable outside private memory"))
    if any(type.numbers[0] == Scope.WORKGROUP for type in matrices):
        for kernel in job.module.kernels():
            if not fixed_size(kernel.modes):
                what = f"a workgroup's cooperative matrix in a module whose kernel @{kernel.name} has no fixed size"
                raise unsupported(what, "give --workgroup-size, or the kernel !reqd_work_group_size")
