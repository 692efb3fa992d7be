"""SYCL's extra address spaces: device-only and host-only global memory, and code."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.ir.retype import map_address_spaces
from spirvgen.ir.types import GLOBAL, PRIVATE, PointerType, Type, pointer_type
from spirvgen.ir.values import Function, Instruction, Value
from spirvgen.tablegen_data.spirv_friendly import EXTRA_SPACES

_DEVICE_ONLY, _HOST_ONLY, _CODE = EXTRA_SPACES
_SHARED_MEMORY: Final = {_DEVICE_ONLY: GLOBAL, _HOST_ONLY: GLOBAL}


def merge_address_spaces(context: Context) -> None:
    """Inside a kernel the first two are just global memory. With the extension, its arguments still say which."""
    module, requirements = context.module, context.requirements
    if module.triple and not module.triple.startswith("spir"):
        return
    merged = _SHARED_MEMORY | ({} if requirements.allows("StorageClass", "CodeSectionINTEL") else {_CODE: PRIVATE})
    kernels = [
        one for one in module.functions if one.is_kernel and requirements.allows("StorageClass", "HostOnlyINTEL")
    ]
    stated = {kernel: [argument.type for argument in kernel.arguments] for kernel in kernels}
    map_address_spaces(module, merged)
    for kernel, argument_types in stated.items():
        _restore_arguments(kernel, argument_types)


def _restore_arguments(kernel: Function, types: list[Type]) -> None:
    casts: dict[Value, Instruction] = {}
    for argument, type in zip(kernel.arguments, types, strict=True):
        if isinstance(type, PointerType) and type.space in _SHARED_MEMORY:
            argument.type = argument.annotation = type
            casts[argument] = Instruction("spirv.PtrCastToCrossWorkgroupINTEL", pointer_type(GLOBAL), [argument])
    for instruction in kernel.instructions():
        instruction.operands = [casts.get(operand, operand) for operand in instruction.operands]
    kernel.blocks[0].instructions[:0] = casts.values()
