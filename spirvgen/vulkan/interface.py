"""The interface of each kernel: its block of arguments, its specialization constants and its execution modes."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import error
from spirvgen.driver.interfaces import (
    FIRST_HIDDEN_ID,
    FIRST_LOCAL_SIZE_ID,
    HAS_GLOBALS,
    HIDDEN,
    PUSH_CONSTANT_BYTES,
    KernelInterface,
)
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.constants import i32
from spirvgen.ir.layout import DataLayout, round_up
from spirvgen.ir.types import I32, LOCAL, FloatType, PointerType, TargetType
from spirvgen.ir.values import Expression, Scalar, Value
from spirvgen.tablegen_data.vulkan_devices import MODE_FEATURES

# The size and alignment of each hidden argument, in their order.
HIDDEN_ARGUMENTS: Final = {"global_offset": (12, 4), "work_dim": (4, 4), "globals": (8, 8), "reports": (8, 8)}
_FLOAT_MODES: Final = ("DenormPreserve", "DenormFlushToZero", "RoundingModeRTE", "RoundingModeRTZ")


@module_pass("open-interfaces")
def open_interfaces(job: Job) -> None:
    kernels = [function for function in job.module.functions if function.is_kernel]
    for kernel in kernels:
        declared = [one for one in kernel.arguments if HIDDEN not in one.attributes]
        interface = job.shader.kernels[kernel] = KernelInterface(declared, kernel.modes)
        interface.hidden_parameters = {x: x.attributes[HIDDEN] for x in kernel.arguments if HIDDEN in x.attributes}
        local = [one for one in kernel.arguments if isinstance(one.type, PointerType) and one.type.space == LOCAL]
        interface.size_ids = {argument: id for id, argument in enumerate(local, FIRST_LOCAL_SIZE_ID)}
    _renumber(job, FIRST_LOCAL_SIZE_ID + max(len(one.size_ids) for one in job.shader.kernels.values()))
    if (
        job.profile.target.environment == "vulkan1.2"
        and len({_fixed_size(one) is None for one in job.shader.kernels.values()}) > 1
    ):
        message = "on Vulkan 1.2 a module can't mix kernels that fix their workgroup size with kernels that don't"
        raise error("workgroup-size", message, "compile them apart with --entry, or use --target-env=vulkan1.3")


def _renumber(job: Job, first_free: int) -> None:
    operands = (value for function in job.module.functions for value in function.constant_operands())
    constants = [one for one in operands if isinstance(one, Expression) and one.op == "spirv.SpecConstant"]
    ids = {constant: constant.operands[0].bits for constant in constants if isinstance(constant.operands[0], Scalar)}
    colliding = sorted({id for id in ids.values() if id < first_free})
    job.shader.renumbered = {id: new for new, id in enumerate(colliding, max([first_free - 1, *ids.values()]) + 1)}
    for constant, id in ids.items():
        constant.operands[0] = i32(job.shader.renumbered.get(id, id))


def _fixed_size(interface: KernelInterface) -> tuple[int, ...] | None:
    return next((mode[1:] for mode in interface.modes if mode[0] == "LocalSize"), None)


def workgroup_size(interface: KernelInterface) -> list[Value]:
    fixed = _fixed_size(interface)
    return (
        list(map(i32, fixed))
        if fixed
        else [Expression("spirv.SpecConstant", I32, [i32(id), i32(1)]) for id in range(3)]
    )


def lay_out_block(layout: DataLayout, interface: KernelInterface, hidden: set[str], optional: set[str]) -> None:
    """A host may know nothing of the `optional` addresses, so they never cause the block to move into a buffer."""
    end = 0
    for argument in interface.arguments:
        if argument not in interface.size_ids and not isinstance(argument.type, TargetType):
            size, align = argument.extent(layout)
            interface.offsets[argument] = end = round_up(end, align)
            end += size
    for name, (size, align) in HIDDEN_ARGUMENTS.items():
        if name in optional - hidden and end <= PUSH_CONSTANT_BYTES < round_up(end, align) + size:
            interface.hidden_constants[name] = FIRST_HIDDEN_ID + 2 * len(interface.hidden_constants)
        elif name in hidden | optional:
            interface.hidden[name] = end = round_up(end, align)
            end += size
    if HAS_GLOBALS in optional:
        interface.hidden_constants[HAS_GLOBALS] = FIRST_HIDDEN_ID + 2 * len(interface.hidden_constants)
    interface.block_size = round_up(end, 4)


@module_pass("set-modes")
def set_modes(job: Job) -> None:
    """A driver may assume that no float is a NaN or infinite, and round as it likes, unless it is told otherwise."""
    types = {value.type.scalar for function in job.module.functions for value in function.instructions()}
    widths = sorted(
        type.bits for type in types if isinstance(type, FloatType) and type.text in ("half", "float", "double")
    )
    for kernel, interface in job.shader.kernels.items():
        kernel.modes = [mode for mode in interface.modes if mode[0] in _FLOAT_MODES or mode[0] in MODE_FEATURES]
        kernel.modes += [("SignedZeroInfNanPreserve", width) for width in widths]
        if not any(mode[0].startswith("RoundingMode") for mode in kernel.modes):
            kernel.modes += [("RoundingModeRTE", width) for width in widths]
        fixed = _fixed_size(interface)
        kernel.modes.append(("LocalSize", *fixed) if fixed else ("LocalSizeId", *workgroup_size(interface)))
