"""Vulkan's two stages, which stand on either side of `expand`."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import Stage
from spirvgen.ir.ops import OPS
from spirvgen.ir.types import PointerType
from spirvgen.ir.values import Function
from spirvgen.ir.verifier import require
from spirvgen.vulkan.barriers import relax_barriers
from spirvgen.vulkan.coherence import declare_coherent, share_images
from spirvgen.vulkan.float_modes import set_float_modes
from spirvgen.vulkan.host import connect_host
from spirvgen.vulkan.images import bind_images
from spirvgen.vulkan.interface import drop_unused_bindings, open_interfaces, renumber_constants, set_modes
from spirvgen.vulkan.memory.pointers import lower_pointers
from spirvgen.vulkan.narrowing import narrow_integers
from spirvgen.vulkan.numbers.fitting import fit_numbers
from spirvgen.vulkan.prepare import inline_into_kernels
from spirvgen.vulkan.sequential import order_sequentially
from spirvgen.vulkan.structure import structurize


def _check(job: Job, function: Function) -> None:
    """A kernel has no arguments, and a pointer is a variable, or is made of one or of an address for one access."""
    require(not (function.is_kernel and function.arguments), "a kernel has arguments")
    for instruction in function.instructions():
        is_pointer = isinstance(instruction.type, PointerType)
        require(
            not is_pointer or instruction.op in ("alloca", "getelementptr", "inttoptr", "bitcast"),
            "a pointer flows",
            instruction,
        )
        require(OPS[instruction.op].family != "ocl", "OpenCL's library is called", instruction)


WHOLE_KERNELS: Final = Stage("whole-kernels", [inline_into_kernels, connect_host])
VULKAN: Final = Stage(
    "vulkan",
    [
        order_sequentially,
        open_interfaces,
        renumber_constants,
        bind_images,
        lower_pointers,
        narrow_integers,
        relax_barriers,
        fit_numbers,
        share_images,
        declare_coherent,
        structurize,
        drop_unused_bindings,
        set_modes,
        set_float_modes,
    ],
    _check,
)
