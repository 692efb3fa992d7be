"""What metadata and mangled names say about functions and their arguments."""

from __future__ import annotations

import re
from math import prod
from operator import gt
from typing import Any, Final

from spirvgen.diagnostics import error
from spirvgen.dialects.itanium import demangle
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.kernels import WORKGROUP_ITEMS, fixed_size
from spirvgen.ir.types import DOUBLE, FLOAT, HALF, I8, I16, I32, I64, PointerType, Type
from spirvgen.ir.values import Function, Scalar, Value

# For each kind of metadata: the execution mode, and how many numbers it takes.
_MODES: Final = {
    "reqd_work_group_size": ("LocalSize", 3),
    "work_group_size_hint": ("LocalSizeHint", 3),
    "intel_reqd_sub_group_size": ("SubgroupSize", 1),
}
_ENQUEUED_BLOCK: Final = r"_block_invoke(_\d+)?_kernel$"
_HINTED_TYPES: Final[tuple[Type, ...]] = (I8, I16, I32, I64, HALF, FLOAT, DOUBLE)  # in the order of their codes
_QUALIFIER_ATTRIBUTES: Final = {"restrict": "noalias", "volatile": "volatile"}


@module_pass("read-signatures")
def read_signatures(job: Job) -> None:
    for function in job.module.functions:
        if function.is_kernel:
            _read_kernel_metadata(job, function)
        else:
            _note_mangled_pointees(function)


def _read_kernel_metadata(job: Job, kernel: Function) -> None:
    def attached(kind: str) -> list[Any]:
        return job.module.metadata.items(kernel.attachments.get(kind))

    for kind, (mode, count) in _MODES.items():
        numbers = [item.bits for item in attached(kind) if isinstance(item, Scalar)]
        if numbers:
            kernel.modes.append((mode, *[*numbers, 1, 1][:count]))
    _read_launch_bounds(kernel, [item.bits for item in attached("max_work_group_size") if isinstance(item, Scalar)])
    for example in attached("vec_type_hint")[:1]:
        if isinstance(example, Value) and example.type.scalar in _HINTED_TYPES:
            lanes = example.type.lanes if example.type.lanes > 1 else 0
            kernel.modes.append(("VecTypeHint", lanes << 16 | _HINTED_TYPES.index(example.type.scalar)))
    for argument, name in zip(kernel.arguments, attached("kernel_arg_name"), strict=False):
        argument.name = name if isinstance(name, str) else argument.name
    for argument, qualifiers in zip(kernel.arguments, attached("kernel_arg_type_qual"), strict=False):
        if isinstance(argument.type, PointerType):
            words = [word for word in str(qualifiers).split() if word in _QUALIFIER_ATTRIBUTES]
            argument.attributes = argument.attributes | {_QUALIFIER_ATTRIBUTES[word]: "" for word in words}


def _read_launch_bounds(kernel: Function, largest: list[int]) -> None:
    """A largest size bounds the number of work-items, as in CUDA, and not each dimension. A zero bounds nothing."""

    def numbers(attribute: str) -> list[int]:
        return [int(digits) for digits in re.findall(r"\d{1,10}", str(kernel.attributes.get(attribute, "")))]

    required, flat = numbers("nvvm.reqntid"), numbers("amdgpu-flat-work-group-size")
    if required and all(required) and not fixed_size(kernel.modes):
        kernel.modes.append(("LocalSize", *[*required, 1, 1][:3]))
    limits = [prod(sizes) for sizes in (numbers("nvvm.maxntid"), flat[1:], largest) if sizes and all(sizes)]
    if not limits:
        return
    least, most = max([1, *flat[:1]]), min(limits)
    sizes = [prod(mode[1:]) for mode in kernel.modes if mode[0] == "LocalSize"]
    if not all(least <= size <= most for size in [least, *sizes]):
        needs = f"exactly {sizes[0]} and " if sizes else ""
        message = f"no launch suits @{kernel.name}, whose workgroups need {needs}from {least} to {most} work-items"
        raise error("launch-bounds", message, "correct the kernel's launch bounds")
    kernel.attributes = kernel.attributes | {WORKGROUP_ITEMS: (least, most)}


@module_pass("fix-sizes", when=lambda job: job.options.workgroup_size is not None, edits=False)
def fix_sizes(job: Job) -> None:
    """Where every module must have a size, the option only chooses that one, and the kernel stays right for others."""
    size = job.options.workgroup_size

    def fix(kernel: Function) -> None:
        modes = {mode[0]: mode[1:] for mode in kernel.modes}
        if not (size and kernel.is_kernel) or not modes.keys().isdisjoint(["LocalSize", "Initializer", "Finalizer"]):
            return
        if re.search(_ENQUEUED_BLOCK, kernel.name):  # the kernel that enqueues it gives its size
            return
        least, most = kernel.attributes.get(WORKGROUP_ITEMS) or (1, prod(size))
        if not least <= prod(size) <= most or any(map(gt, size, modes.get("MaxWorkgroupSizeINTEL", ()))):
            raise error("workgroup-size", f"the workgroup size {size} is outside the kernel's launch bounds")
        if job.profile.specializes_sizes:
            kernel.modes.append(("LocalSize", *size))

    job.for_each_function(fix)


def _note_mangled_pointees(function: Function) -> None:
    """Modules link only if they agree on pointee types, and a function's name is all that they share."""
    if function.is_internal or not any(isinstance(argument.type, PointerType) for argument in function.arguments):
        return
    signature = demangle(function.name)
    if signature and len(signature.parameters) == len(function.arguments):
        for argument, parameter in zip(function.arguments, signature.parameters, strict=True):
            if parameter.pointee and parameter.pointee.ir_type and isinstance(argument.type, PointerType):
                argument.attributes = argument.attributes | {"elementtype": parameter.pointee.ir_type}
