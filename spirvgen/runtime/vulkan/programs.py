"""A loaded module, and the launch of one of its kernels."""

from __future__ import annotations

import ctypes
import math
import struct
from collections.abc import Sequence
from threading import Lock
from typing import Any, ClassVar, Final

from spirvgen.reflection import Kernel, Reflection, Trap
from spirvgen.runtime.resources import Bound, Grid, LaunchError, Local, Memory
from spirvgen.runtime.vulkan import structures as vk
from spirvgen.runtime.vulkan.api import Handle, array, call, fetch, text, u32, u64
from spirvgen.runtime.vulkan.descriptors import Descriptors
from spirvgen.runtime.vulkan.logical import LogicalDevice
from spirvgen.runtime.vulkan.memory import Buffer, MappedBuffer, upload
from spirvgen.runtime.vulkan.reports import Reports

_USUAL_WORKGROUP: Final = 128  # work-items; every device allows as many
_ADDRESS: Final = struct.Struct("<Q")


class Program:
    descriptors: ClassVar = Descriptors

    def __init__(self, device: LogicalDevice, binary: bytes, reflection: Reflection) -> None:
        self._device = device
        code = ctypes.create_string_buffer(binary)
        self._module = device.create(vk.ShaderModuleCreateInfo(codeSize=len(binary), pCode=code))
        self._entries: dict[str, _Entry] = {}
        self._reports = Reports(device, reflection) if reflection.traps or reflection.prints else None
        self._reporting = Lock()  # that buffer serves one launch at a time
        self.globals = None
        if reflection.globals:
            self.globals = Buffer(device, reflection.globals.size)
            upload(self.globals, memoryview(reflection.globals.contents(self.globals.address)))

    def launch(self, kernel: Kernel, arguments: Sequence[Bound], grid: Grid) -> Trap | None:
        if self._reports is None:
            self._dispatch(kernel, arguments, grid)
            return None
        with self._reporting:
            self._reports.clear()
            self._dispatch(kernel, arguments, grid)
            return self._reports.collect(kernel.name)

    def _dispatch(self, kernel: Kernel, arguments: Sequence[Bound], grid: Grid) -> None:
        size, counts = _divide(grid, self._device.physical.limits)
        constants = {} if kernel.workgroup_size else dict(enumerate(size))
        for argument, value in zip(kernel.arguments, arguments, strict=True):
            if argument.size_id is not None and isinstance(value, Local):
                constants[argument.size_id] = max(int(value.size), 1)  # there are no empty arrays
        hidden = self._hidden_arguments(grid)
        for name, id in kernel.hidden_constants.items():
            constants[id], constants[id + 1] = struct.unpack("<2I", hidden[name])
        block = self._block(kernel, arguments, hidden)
        with self._device.commands() as commands:  # which also keeps other threads from the entry
            if kernel.name not in self._entries:
                self._entries[kernel.name] = _Entry(self._device, self._module, kernel, self.descriptors)
            self._entries[kernel.name].bind(commands, constants, block, arguments)
            call("vkCmdDispatch", commands, *map(u32, counts))

    def _hidden_arguments(self, grid: Grid) -> dict[str, bytes]:
        return {
            "global_offset": struct.pack("<3I", *(*(grid.offset or ()), 0, 0, 0)[:3]),
            "work_dim": struct.pack("<I", len(grid.global_size)),
            "globals": _ADDRESS.pack(self.globals.address if self.globals else 0),
            "has_globals": _ADDRESS.pack(bool(self.globals)),
            "reports": _ADDRESS.pack(self._reports.address if self._reports else 0),
        }

    def _block(self, kernel: Kernel, arguments: Sequence[Bound], hidden: dict[str, bytes]) -> bytes:
        parts = {offset: hidden[name] for name, offset in kernel.hidden_arguments.items()}
        for argument, value in zip(kernel.arguments, arguments, strict=True):
            if argument.offset is not None and isinstance(value, bytes):
                parts[argument.offset] = value
            elif argument.offset is not None and isinstance(value, Memory):
                parts[argument.offset] = _ADDRESS.pack(value.native.address)
        block = bytearray(kernel.block_size)
        for offset, part in parts.items():
            block[offset : offset + len(part)] = part
        return bytes(block)


class _Entry:
    """A kernel, with a pipeline for each set of specialization constants that it has had."""

    def __init__(self, device: LogicalDevice, module: Handle, kernel: Kernel, descriptors: type[Descriptors]) -> None:
        self._device, self._module, self._kernel = device, module, kernel
        has_descriptors = kernel.constant_samplers or any(one.binding is not None for one in kernel.arguments)
        self._descriptors = descriptors(device, kernel) if has_descriptors else None
        self._block = MappedBuffer(device, kernel.block_size) if kernel.is_indirect else None
        self._pipelines: dict[tuple[int, ...], Handle] = {}
        pushed = _ADDRESS.size if kernel.is_indirect else kernel.block_size
        info = vk.PipelineLayoutCreateInfo(
            setLayoutCount=bool(self._descriptors),
            pSetLayouts=self._descriptors and u64(self._descriptors.layout.value),
            pushConstantRangeCount=bool(pushed),
            pPushConstantRanges=vk.PushConstantRange(stageFlags=vk.COMPUTE_STAGE, size=pushed),
        )
        self._layout = device.create(info)

    def bind(self, commands: u64, constants: dict[int, int], block: bytes, arguments: Sequence[Bound]) -> None:
        key = tuple(constants.values())
        if key not in self._pipelines:
            self._pipelines[key] = self._compile(constants)
        call("vkCmdBindPipeline", commands, vk.COMPUTE_BIND_POINT, self._pipelines[key])
        if self._descriptors:
            self._descriptors.bind(commands, self._layout, arguments)
        if self._block:
            self._block.contents[:] = block
            block = _ADDRESS.pack(self._block.address)
        if block:
            call("vkCmdPushConstants", commands, self._layout, vk.COMPUTE_STAGE, 0, len(block), block)

    def _compile(self, constants: dict[int, int]) -> Handle:
        entries = [vk.SpecializationMapEntry(constantID=id, offset=4 * at, size=4) for at, id in enumerate(constants)]
        specialization = vk.SpecializationInfo(
            mapEntryCount=len(entries),
            pMapEntries=array(entries),
            dataSize=4 * len(entries),
            pData=array(list(map(u32, constants.values()))),
        )
        kernel = self._kernel
        row = kernel.workgroup_size[0] if kernel.workgroup_size else constants[0]
        stage = vk.PipelineShaderStageCreateInfo(
            pNext=self._subgroup_request(),
            flags=vk.REQUIRE_FULL_SUBGROUPS * (kernel.full_subgroups and row % (kernel.subgroup_size or 1) == 0),
            stage=vk.COMPUTE_STAGE,
            module=self._module.value,
            pName=text(self._kernel.name),
            pSpecializationInfo=specialization,
        )
        device, info = self._device.handle, vk.ComputePipelineCreateInfo(stage=stage, layout=self._layout.value)
        return Handle(fetch(u64, "vkCreateComputePipelines", device, u64(), 1, info, None), "vkDestroyPipeline", device)

    def _subgroup_request(self) -> Any:
        size, sizes = self._kernel.subgroup_size, self._device.physical.subgroup_sizes
        if size is None:
            return None
        if size not in sizes:
            offered = ", ".join(map(str, sizes)) or "no choice of size"
            raise LaunchError(f"needs subgroups of {size} work-items, and the device offers {offered}")
        request = vk.PipelineShaderStageRequiredSubgroupSizeCreateInfo(requiredSubgroupSize=size)
        return request if self._device.physical.takes_subgroup_size else None


def _divide(grid: Grid, limits: Any) -> tuple[Sequence[int], Sequence[int]]:
    """The size of a workgroup and the number of them, in three dimensions."""
    total, longest, most = (
        (*grid.global_size, 1, 1)[:3],
        limits.maxComputeWorkGroupSize,
        limits.maxComputeWorkGroupCount,
    )
    if any(size + start > 2**32 for size, start in zip(total, grid.offset or (0, 0, 0), strict=False)):
        raise LaunchError("a global id has 32 bits on Vulkan, and global_size with its offset needs more")
    if grid.workgroup_size:
        choices = [(*grid.workgroup_size, 1, 1)[:3]]
    else:
        budgets = _USUAL_WORKGROUP, limits.maxComputeWorkGroupInvocations
        choices = [_largest_workgroup(total, longest, budget) for budget in budgets]
    for size in choices:
        if any(one > limit for one, limit in zip(size, longest, strict=True)):
            raise LaunchError(f"a workgroup of {size} is larger than the {tuple(longest)} that the device allows")
        counts = tuple(whole // part for whole, part in zip(total, size, strict=True))
        if all(count <= limit for count, limit in zip(counts, most, strict=True)):
            return size, counts
    raise LaunchError(f"it takes {counts} workgroups of {size}, and the device allows {tuple(most)}")


def _largest_workgroup(total: Sequence[int], longest: Sequence[int], budget: int) -> tuple[int, ...]:
    size: list[int] = []
    for whole, limit in zip(total, longest, strict=True):
        size.append(next(part for part in range(min(limit, budget // math.prod(size)), 0, -1) if whole % part == 0))
    return tuple(size)
