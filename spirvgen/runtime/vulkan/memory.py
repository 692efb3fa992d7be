"""Buffers and images. They live in the device's own memory, and are copied through a buffer that the host can map."""

from __future__ import annotations

import copy
import ctypes
import math
from typing import Any, Final

from spirvgen.runtime.resources import ImageFormat, LaunchError
from spirvgen.runtime.vulkan import structures as vk
from spirvgen.runtime.vulkan.api import call, fetch, u64
from spirvgen.runtime.vulkan.logical import LogicalDevice

_ALIGNMENT: Final = 256  # a kernel may count on OpenCL's 128, and a view of texels may need this
_BUFFER_USAGE: Final = vk.TRANSFER_USAGE | vk.STORAGE_BUFFER_USAGE | vk.DEVICE_ADDRESS_USAGE
# By dtype and whether it is normalized: the formats of one, two and four channels.
_FORMATS: Final = {
    ("uint8", True): (9, 16, 37),
    ("int8", True): (10, 17, 38),
    ("uint8", False): (13, 20, 41),
    ("int8", False): (14, 21, 42),
    ("uint16", True): (70, 77, 91),
    ("int16", True): (71, 78, 92),
    ("uint16", False): (74, 81, 95),
    ("int16", False): (75, 82, 96),
    ("float16", False): (76, 83, 97),
    ("uint32", False): (98, 101, 107),
    ("int32", False): (99, 102, 108),
    ("float32", False): (100, 103, 109),
}
_VIEW_TYPES: Final = {"1d": 0, "2d": 1, "3d": 2, "1d_array": 4, "2d_array": 5}
# The format features that allow each usage.
_IMAGE_FEATURES: Final = {vk.SAMPLED_USAGE: 0x1, vk.STORAGE_USAGE: 0x2}
_TEXEL_BUFFER_FEATURES: Final = {vk.SAMPLED_USAGE: 0x8, vk.STORAGE_USAGE: 0x10}


class Buffer:
    """Its contents begin at `offset` in `handle`, which a kernel knows as `address`."""

    def __init__(self, device: LogicalDevice, size: int, usage: int = 0, is_mapped: bool = False) -> None:
        self.device, self.size = device, size
        # The room after the end lets a kernel reach the last bytes through a whole word.
        self.handle = device.create(vk.BufferCreateInfo(size=size + 2 * _ALIGNMENT, usage=_BUFFER_USAGE | usage))
        flags = (vk.HOST_VISIBLE | vk.HOST_COHERENT, vk.HOST_CACHED) if is_mapped else (0, vk.DEVICE_LOCAL)
        self.memory = device.bind_memory("Buffer", self.handle, *flags)
        start = call("vkGetBufferDeviceAddress", device.handle, vk.BufferDeviceAddressInfo(buffer=self.handle.value))
        self.offset: int = 0 if usage else -start % _ALIGNMENT
        self.address: int = start + self.offset

    def part(self, start: int, size: int) -> Buffer:
        part = copy.copy(self)
        part.offset, part.address, part.size = self.offset + start, self.address + start, size
        return part

    def copy(self, commands: u64, staging: MappedBuffer, is_upload: bool) -> None:
        source, destination = (staging, self) if is_upload else (self, staging)
        region = vk.BufferCopy(srcOffset=source.offset, dstOffset=destination.offset, size=self.size)
        call("vkCmdCopyBuffer", commands, source.handle, destination.handle, 1, region)


class MappedBuffer(Buffer):
    """`contents` is valid while the buffer lives."""

    def __init__(self, device: LogicalDevice, size: int) -> None:
        super().__init__(device, size, is_mapped=True)
        mapped = fetch(u64, "vkMapMemory", device.handle, self.memory, u64(self.offset), u64(size), 0)
        self.contents = memoryview((ctypes.c_char * size).from_address(mapped.value)).cast("B")


class TexelBuffer(Buffer):
    def __init__(self, device: LogicalDevice, format: ImageFormat) -> None:
        number, features = _format(device, format)
        self.usage = _usage(format, features.bufferFeatures, _TEXEL_BUFFER_FEATURES)
        _check_extent(format, [device.physical.limits.maxTexelBufferElements])
        super().__init__(device, _size(format), self.usage)
        info = vk.BufferViewCreateInfo(buffer=self.handle.value, format=number, range=self.size)
        self.view = device.create(info, uses=(self.handle, self.memory))


class Image:
    """It is always in the general layout."""

    def __init__(self, device: LogicalDevice, format: ImageFormat) -> None:
        self.device, self.size = device, _size(format)
        number, features = _format(device, format)
        self.usage = _usage(format, features.optimalTilingFeatures, _IMAGE_FEATURES)
        dimensions, limits = int(format.type[0]), device.physical.limits
        longest = getattr(limits, f"maxImageDimension{dimensions}D")
        _check_extent(format, [longest] * dimensions + [limits.maxImageArrayLayers])
        self._extent, self._layers = (*format.extent[:dimensions], 1, 1)[:3], math.prod(format.extent[dimensions:])
        shape = {"imageType": dimensions - 1, "extent": self._extent, "mipLevels": 1, "arrayLayers": self._layers}
        self.handle = device.create(
            vk.ImageCreateInfo(format=number, samples=1, usage=vk.TRANSFER_USAGE | self.usage, **shape)
        )
        self.memory = device.bind_memory("Image", self.handle, 0, vk.DEVICE_LOCAL)
        whole = vk.ImageSubresourceRange(aspectMask=vk.COLOR_ASPECT, levelCount=1, layerCount=self._layers)
        type = _VIEW_TYPES[format.type.removesuffix("_depth")]
        view = vk.ImageViewCreateInfo(image=self.handle.value, viewType=type, format=number, subresourceRange=whole)
        self.view = device.create(view, uses=(self.handle, self.memory))
        self._enter_general_layout(whole)

    def _enter_general_layout(self, whole: Any) -> None:
        barrier = vk.ImageMemoryBarrier(
            dstAccessMask=vk.MEMORY_READ | vk.MEMORY_WRITE,
            newLayout=vk.GENERAL_LAYOUT,
            srcQueueFamilyIndex=vk.IGNORED_FAMILY,
            dstQueueFamilyIndex=vk.IGNORED_FAMILY,
            image=self.handle.value,
            subresourceRange=whole,
        )
        with self.device.commands() as commands:
            call("vkCmdPipelineBarrier", commands, vk.ALL_COMMANDS, vk.ALL_COMMANDS, 0, 0, None, 0, None, 1, barrier)

    def copy(self, commands: u64, staging: MappedBuffer, is_upload: bool) -> None:
        layers = vk.ImageSubresourceLayers(aspectMask=vk.COLOR_ASPECT, layerCount=self._layers)
        region = vk.BufferImageCopy(bufferOffset=staging.offset, imageSubresource=layers, imageExtent=self._extent)
        if is_upload:
            call("vkCmdCopyBufferToImage", commands, staging.handle, self.handle, vk.GENERAL_LAYOUT, 1, region)
        else:
            call("vkCmdCopyImageToBuffer", commands, self.handle, vk.GENERAL_LAYOUT, staging.handle, 1, region)


def upload(memory: Buffer | Image, contents: memoryview) -> None:
    if memory.size:
        staging = MappedBuffer(memory.device, memory.size)
        staging.contents[:] = contents
        with memory.device.commands() as commands:
            memory.copy(commands, staging, is_upload=True)


def download(memory: Buffer | Image, contents: memoryview) -> None:
    if memory.size:
        staging = MappedBuffer(memory.device, memory.size)
        with memory.device.commands() as commands:
            memory.copy(commands, staging, is_upload=False)
        contents[:] = staging.contents


def _size(format: ImageFormat) -> int:
    return math.prod(format.extent) * format.channels * format.dtype.itemsize


def _format(device: LogicalDevice, format: ImageFormat) -> tuple[int, Any]:
    number = _FORMATS[format.dtype.name, format.normalized][format.channels // 2]
    return number, fetch(vk.FormatProperties, "vkGetPhysicalDeviceFormatProperties", device.physical.handle, number)


def _usage(format: ImageFormat, features: int, needed: dict[int, int]) -> int:
    usage = sum(usage for usage, feature in needed.items() if features & feature)
    if not usage:
        raise LaunchError(f"the device has no {format.type} images with {format.channels} channels of {format.dtype}")
    return usage


def _check_extent(format: ImageFormat, limits: list[int]) -> None:
    if any(size > limit for size, limit in zip(format.extent, limits, strict=False)):
        most = tuple(limits[: len(format.extent)][::-1])
        raise LaunchError(f"the device's {format.type} images have at most the shape {most}")
