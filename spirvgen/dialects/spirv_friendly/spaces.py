"""SYCL's extra address spaces: device-only and host-only global memory, and code."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.retype import map_address_spaces
from spirvgen.ir.types import GLOBAL, PRIVATE, PointerType, Type, pointer_type, space_of, types_within
from spirvgen.ir.values import Function, Instruction, Value
from spirvgen.tablegen_data.spirv_friendly import EXTRA_SPACES

_DEVICE_ONLY, _HOST_ONLY, _CODE = EXTRA_SPACES
_SHARED_MEMORY: Final = {_DEVICE_ONLY: GLOBAL, _HOST_ONLY: GLOBAL}


def _has_extra_spaces(job: Job) -> bool:
    module, census = job.module, job.census()
    if module.triple and not module.triple.startswith("spir"):
        return False
    types = census.types.union([one.type for one in census.constants], [one.value_type for one in module.variables])
    arguments = [one for function in module.functions for one in function.arguments]
    types.update([one.type for one in (*module.functions, *arguments)], [one.result for one in module.functions])
    stated = {x for one in arguments for x in one.attributes.values()}
    types.update([x for x in stated if isinstance(x, Type)])
    pointers = [type.scalar for type in types_within(list(types)) if isinstance(type.scalar, PointerType)]
    return any(space_of(type) in EXTRA_SPACES for type in pointers)


@module_pass("merge-address-spaces", when=_has_extra_spaces)
def merge_address_spaces(job: Job) -> None:
    """Inside a kernel the first two are just global memory. With the extension, its arguments still say which."""
    module, requirements = job.module, job.requirements
    merged = _SHARED_MEMORY | ({} if requirements.allows("StorageClass", "CodeSectionINTEL") else {_CODE: PRIVATE})
    kernels = module.kernels() if requirements.allows("StorageClass", "HostOnlyINTEL") else []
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
