"""An opened device: its memory and its one queue."""

from __future__ import annotations

import ctypes
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from spirvgen.runtime.resources import LaunchError
from spirvgen.runtime.vulkan import structures as vk
from spirvgen.runtime.vulkan.api import Handle, array, call, create, fetch, u64
from spirvgen.runtime.vulkan.physical import PhysicalDevice
from spirvgen.tablegen_data.vulkan_devices import PROMOTED


class LogicalDevice:
    def __init__(self, physical: PhysicalDevice, features: Collection[str], extensions: Collection[str]) -> None:
        self.physical = physical
        self.handle = _open(physical, features, extensions)
        memory = fetch(vk.PhysicalDeviceMemoryProperties, "vkGetPhysicalDeviceMemoryProperties", physical.handle)
        self._memory_flags = [one.propertyFlags for one in memory.memoryTypes[: memory.memoryTypeCount]]
        family = physical.compute_families[0]
        self._queue = fetch(u64, "vkGetDeviceQueue", self.handle, family, 0)
        self._pool = self.create(vk.CommandPoolCreateInfo(flags=vk.RESET_COMMAND_BUFFER, queueFamilyIndex=family))
        self._submitting = Lock()
        info = vk.CommandBufferAllocateInfo(commandPool=self._pool.value, commandBufferCount=1)
        self._commands = fetch(u64, "vkAllocateCommandBuffers", self.handle, info)

    def create(self, info: Any, uses: object = None) -> Handle:
        return create(self.handle, info, uses)

    def bind_memory(self, kind: str, resource: Handle, needed: int, preferred: int) -> Handle:
        """Give a "Buffer" or an "Image" memory of its own, with the `needed` flags and if possible the `preferred`."""
        wanted = fetch(vk.MemoryRequirements, f"vkGet{kind}MemoryRequirements", self.handle, resource)
        flags = self._memory_flags
        allowed = [at for at, one in enumerate(flags) if wanted.memoryTypeBits >> at & 1 and one & needed == needed]
        info = vk.MemoryAllocateInfo(
            pNext=vk.MemoryAllocateFlagsInfo(flags=vk.ALLOCATE_DEVICE_ADDRESS),
            allocationSize=wanted.size,
            memoryTypeIndex=min(allowed, key=lambda at: not flags[at] & preferred),
        )
        try:
            memory = Handle(fetch(u64, "vkAllocateMemory", self.handle, info, None), "vkFreeMemory", self.handle)
        except LaunchError as failure:
            raise LaunchError(f"{wanted.size} bytes can't be allocated: {failure}") from None
        call(f"vkBind{kind}Memory", self.handle, resource, memory, u64(0))
        return memory

    @contextmanager
    def commands(self) -> Iterator[u64]:
        """Record commands, run them and wait. What they write is visible to the host and to later commands."""
        with self._submitting:
            commands = self._commands
            call("vkResetCommandBuffer", commands, 0)
            call("vkBeginCommandBuffer", commands, vk.CommandBufferBeginInfo())
            yield commands
            barrier = vk.MemoryBarrier(srcAccessMask=vk.MEMORY_WRITE, dstAccessMask=vk.MEMORY_READ | vk.MEMORY_WRITE)
            stages = vk.ALL_COMMANDS, vk.ALL_COMMANDS | vk.HOST_STAGE
            call("vkCmdPipelineBarrier", commands, *stages, 0, 1, barrier, 0, None, 0, None)
            call("vkEndCommandBuffer", commands)
            call("vkQueueSubmit", self._queue, 1, vk.SubmitInfo(commandBufferCount=1, pCommandBuffers=commands), u64())
            call("vkQueueWaitIdle", self._queue)


def _open(physical: PhysicalDevice, features: Collection[str], extensions: Collection[str]) -> Handle:
    core = {name for name, environment in PROMOTED.items() if environment <= physical.environment}
    names = [ctypes.c_char_p(name.encode()) for name in sorted(extensions) if name not in core]
    chain = physical.feature_chain(features, {*core, *extensions})
    queue = vk.DeviceQueueCreateInfo(
        queueFamilyIndex=physical.compute_families[0], queueCount=1, pQueuePriorities=ctypes.c_float(1)
    )
    info = vk.DeviceCreateInfo(
        pNext=chain[0],
        queueCreateInfoCount=1,
        pQueueCreateInfos=queue,
        enabledExtensionCount=len(names),
        ppEnabledExtensionNames=array(names),
    )
    return Handle(fetch(u64, "vkCreateDevice", physical.handle, info, None), "vkDestroyDevice")
