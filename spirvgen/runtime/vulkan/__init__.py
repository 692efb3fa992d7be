"""The `Driver` for Vulkan, through ctypes and the system's loader."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from spirvgen.reflection import Kernel, Reflection, Trap, Variable
from spirvgen.runtime.resources import Array, Bound, Grid, ImageFormat, LaunchError, Offer
from spirvgen.runtime.vulkan.logical import LogicalDevice
from spirvgen.runtime.vulkan.memory import Buffer, Image, TexelBuffer, download, upload
from spirvgen.runtime.vulkan.physical import PhysicalDevice, physical_devices
from spirvgen.runtime.vulkan.programs import Program
from spirvgen.runtime.vulkan.structures import FEATURE_STRUCTURES
from spirvgen.tablegen_data.vulkan_devices import EXTENSIONS


class Vulkan:
    """The device has all that any module might need enabled, unless it is opened for `only` one module's needs."""

    def __init__(self, device: PhysicalDevice, only: Reflection | None = None) -> None:
        if lacking := device.lacks_for_any_module():
            raise LaunchError(f"the device {device.name!r} lacks {', '.join(lacking)}")
        self.device, self.name = device, device.name
        self.local_memory: int = device.limits.maxComputeSharedMemorySize
        self.largest_workgroup: int = device.limits.maxComputeWorkGroupInvocations
        self.longest_workgroup: Sequence[int] = tuple(device.limits.maxComputeWorkGroupSize)
        self.most_workgroups: Sequence[int] = tuple(device.limits.maxComputeWorkGroupCount)
        if only:
            self._opened = LogicalDevice(device, only.features, only.device_extensions)
        else:
            known = {*EXTENSIONS.values(), *filter(None, FEATURE_STRUCTURES.values())}
            self._opened = LogicalDevice(device, device.features, known & device.extensions)

    def create_buffer(self, size: int) -> Buffer:
        return Buffer(self._opened, size)

    def create_image(self, format: ImageFormat) -> Image | TexelBuffer:
        return TexelBuffer(self._opened, format) if format.type == "1d_buffer" else Image(self._opened, format)

    def write(self, memory: Buffer | Image, format: ImageFormat | None, contents: Array) -> None:
        upload(memory, _bytes_of(contents))

    def read(self, memory: Buffer | Image, format: ImageFormat | None, contents: Array) -> None:
        download(memory, _bytes_of(contents))

    def lacks(self, module: Reflection) -> list[str]:
        return self.device.lacks(module)

    def build(self, binary: bytes, reflection: Reflection) -> Program:
        return Program(self._opened, binary, reflection)

    def launch(self, program: Program, kernel: Kernel, arguments: Sequence[Bound], grid: Grid) -> Trap | None:
        return program.launch(kernel, arguments, grid)

    def copy_variable(self, program: Program, variable: Variable, start: int, data: Array, is_write: bool) -> None:
        assert program.globals and variable.offset is not None
        (upload if is_write else download)(program.globals.part(variable.offset + start, data.size), data.data)


def _bytes_of(contents: Array) -> memoryview:
    return contents.reshape(-1).view("u1").data


def offers() -> list[Offer]:
    devices = physical_devices()
    if not devices:
        raise LaunchError("no Vulkan device is installed; lavapipe is a driver for CPUs")
    return [Offer(f"Vulkan: {x.name}", not x.lacks_for_any_module(), x.rank, partial(Vulkan, x)) for x in devices]
