"""Telling the driver how strictly to take float arithmetic, with the strongest modes that the device has."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.expand.library.strictness import FORMATS, PRESERVE, has_defaults, has_mode
from spirvgen.ir import values
from spirvgen.ir.constants import i32
from spirvgen.ir.values import Instruction, Undef
from spirvgen.spirv import grammar
from spirvgen.vulkan.contraction import ARITHMETIC, FREE, fuse_products, hide_results

_FAST_MATH_MODES: Final = {
    values.NNAN: "NotNaN",
    values.NINF: "NotInf",
    values.NSZ: "NSZ",
    values.ARCP: "AllowRecip",
    values.CONTRACT: "AllowContract",
    values.REASSOC: "AllowReassoc",
    FREE: "AllowTransform",
}


@module_pass("set-float-modes")
def set_float_modes(job: Job) -> None:
    instructions = [one for function in job.module.functions for one in function.instructions()]
    types, by_default = {one.type.scalar for one in instructions}, has_defaults(job)
    formats = [format for format in FORMATS if format in types]
    for kernel in job.shader.kernels:
        wanted = [PRESERVE] * (not by_default)
        wanted += ["RoundingModeRTE"] * all(mode[0] != "RoundingModeRTZ" for mode in kernel.modes)
        kernel.modes = [mode for mode in kernel.modes if mode[0] not in wanted]
        kernel.modes += [(mode, one.bits) for mode in wanted for one in formats if has_mode(job, mode, one)]
        kernel.modes += [("FPFastMathDefault", Undef(format), i32(0)) for format in formats if by_default]
    if by_default:
        for instruction in instructions:
            if instruction.flags & values.FAST and instruction.op in ARITHMETIC:
                _relax(instruction)
    elif formats:
        job.for_each_function(fuse_products)
        if not job.profile.heeds_no_contraction:
            job.for_each_function(hide_results)


def _relax(instruction: Instruction) -> None:
    names = [name for needed, name in _FAST_MATH_MODES.items() if instruction.flags & needed == needed]
    if names and all(decoration[0] != "FPFastMathMode" for decoration in instruction.decorations):
        instruction.decorations += (("FPFastMathMode", grammar.mask_of("FPFastMathMode", *names)),)
