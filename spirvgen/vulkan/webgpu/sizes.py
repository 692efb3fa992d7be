"""The sizes of workgroups and of local arrays, which are literals on WebGPU, and the limits that they need."""

from __future__ import annotations

from collections import Counter
from itertools import count
from math import prod
from typing import Final

from spirvgen.diagnostics import error
from spirvgen.driver.interfaces import FIRST_LOCAL_SIZE_ID, KernelInterface
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.kernels import WORKGROUP_ITEMS, fixed_size
from spirvgen.ir.layout import round_up
from spirvgen.ir.values import Function
from spirvgen.spirv.specialization import freeze
from spirvgen.tablegen_data.spirv_types import LOCAL_ARGUMENT_ALIGN

_USUAL_ITEMS: Final = 64
_STORAGE: Final = "maxComputeWorkgroupStorageSize"
_SIZES: Final = [f"maxComputeWorkgroupSize{axis}" for axis in "XYZ"]
DEFAULT_LIMITS: Final = {
    "maxStorageBuffersPerShaderStage": 8,
    "maxSampledTexturesPerShaderStage": 16,
    "maxStorageTexturesPerShaderStage": 4,
    "maxComputeInvocationsPerWorkgroup": 256,
    _STORAGE: 16384,
    **dict(zip(_SIZES, (256, 256, 64), strict=True)),
}
_COUNTED_AGAINST: Final = {
    "storage": "maxStorageBuffersPerShaderStage",
    "read-only-storage": "maxStorageBuffersPerShaderStage",
    "texture": "maxSampledTexturesPerShaderStage",
    "storage-texture": "maxStorageTexturesPerShaderStage",
}


@module_pass("choose-sizes")
def choose_sizes(job: Job) -> None:
    """Kernels don't share the ids of their `local` arguments' sizes, so that each can have its own capacity."""
    ids = count(FIRST_LOCAL_SIZE_ID)
    for kernel, interface in job.shader.kernels.items():
        job.function = kernel
        interface.size_ids = dict(zip(interface.size_ids, ids, strict=False))
        if fixed_size(interface.modes) is None:
            interface.chosen_size = _chosen_size(job, kernel, interface)
    job.function = None


def _chosen_size(job: Job, kernel: Function, interface: KernelInterface) -> tuple[int, ...]:
    if kernel.name in (*job.host.constructors, *job.host.destructors):
        return 1, 1, 1
    least, most = kernel.attributes.get(WORKGROUP_ITEMS) or (1, 1 << 32)
    longest = next((mode[1:] for mode in interface.modes if mode[0] == "MaxWorkgroupSizeINTEL"), (most,) * 3)
    size = job.options.workgroup_size or (min(max(least, _USUAL_ITEMS), most, longest[0]), 1, 1)
    if prod(size) > most:  # emulated warps may have lowered the bound since `fix-sizes`
        raise error("workgroup-size", f"the workgroup size {size} is outside the kernel's launch bounds")
    return size


@module_pass("freeze-constants")
def freeze_constants(job: Job) -> None:
    """A kernel's `local` arguments share the local memory that it has left."""
    capacities, shader = {}, job.shader
    for interface in shader.kernels.values():
        left = (job.profile.target.local_memory or DEFAULT_LIMITS[_STORAGE]) - _fixed_local_memory(interface)
        for argument, id in interface.size_ids.items():
            units = max(1, left // len(interface.size_ids) // LOCAL_ARGUMENT_ALIGN)
            capacities[id] = interface.capacities[argument] = units * LOCAL_ARGUMENT_ALIGN
        shader.limits |= {name: max(one, shader.limits.get(name, 0)) for name, one in limits_of(interface).items()}
    job.emission.binary, shader.literals = freeze(job.emission.binary, shader.own_ids, capacities)


def _fixed_local_memory(interface: KernelInterface) -> int:
    """With the padding that may come before `local` arguments."""
    size = interface.local_memory
    return round_up(size, LOCAL_ARGUMENT_ALIGN) + LOCAL_ARGUMENT_ALIGN if size and interface.size_ids else size


def limits_of(interface: KernelInterface) -> dict[str, int]:
    """Those that must be above their defaults."""
    size = fixed_size(interface.modes) or interface.chosen_size or ()
    needs = Counter(_COUNTED_AGAINST[one.kind] for one in interface.layout.values() if one.kind in _COUNTED_AGAINST)
    needs.update(dict(zip(_SIZES, size, strict=True)), maxComputeInvocationsPerWorkgroup=prod(size))
    needs[_STORAGE] = _fixed_local_memory(interface) + sum(interface.capacities.values())
    return {name: needed for name, needed in needs.items() if needed > DEFAULT_LIMITS[name]}
