"""The `Driver` for OpenCL, through pyopencl."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any, Final, NamedTuple

import pyopencl as cl

from spirvgen.device_support import query
from spirvgen.diagnostics import UsageError
from spirvgen.reflection import Kernel
from spirvgen.runtime.resources import Array, Bound, Grid, ImageFormat, LaunchError, Local, Memory, Sampler

_CHANNEL_ORDERS: Final = {1: "R", 2: "RG", 4: "RGBA"}
# By the kind of a dtype and whether it is normalized; the width follows.
_CHANNEL_TYPES: Final = {
    ("i", False): "SIGNED_INT",
    ("u", False): "UNSIGNED_INT",
    ("i", True): "SNORM_INT",
    ("u", True): "UNORM_INT",
}
_FLOAT_CHANNEL_TYPES: Final = {16: "HALF_FLOAT", 32: "FLOAT"}


class _Program(NamedTuple):
    built: Any
    kernels: dict[str, Any]  # those launched so far


@contextmanager
def _doing(what: str) -> Iterator[None]:
    try:
        yield
    except cl.Error as failure:
        raise LaunchError(f"the driver failed to {what}: {failure}") from failure


class OpenCL:
    def __init__(self, which: Any) -> None:
        with _doing("open the device"):
            if not isinstance(which, cl.CommandQueue):
                device = which if isinstance(which, cl.Device) else _find_device(which)
                context = cl.Context([device])  # with Intel's driver, a queue doesn't keep its context alive
                which = cl.CommandQueue(context)
            self._queue, self._context, self.device = which, which.context, which.device
        self._launching = Lock()  # a kernel object holds the arguments of one launch at a time
        self.name: str = self.device.name
        self.local_memory: int = self.device.local_mem_size
        self.largest_workgroup: int = self.device.max_work_group_size

    def create_buffer(self, size: int) -> Any:
        with _doing(f"allocate {size} bytes"):
            return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, max(size, 1))  # OpenCL has no empty buffers

    def create_image(self, format: ImageFormat) -> Any:
        order = "DEPTH" if format.type.endswith("_depth") else _CHANNEL_ORDERS[format.channels]
        prefix, bits = _CHANNEL_TYPES.get((format.dtype.kind, format.normalized)), 8 * format.dtype.itemsize
        channel_type = f"{prefix}{bits}" if prefix else _FLOAT_CHANNEL_TYPES[bits]
        pixel = cl.ImageFormat(getattr(cl.channel_order, order), getattr(cl.channel_type, channel_type))
        shape = cl.ImageDescriptor()
        shape.image_type = getattr(cl.mem_object_type, f"IMAGE{format.type.removesuffix('_depth').upper()}")
        shape.shape = format.extent
        shape.array_size = format.extent[-1] if "_array" in format.type else 0
        if format.type == "1d_buffer":
            storage = shape.buffer = self.create_buffer(format.extent[0] * pixel.itemsize)  # noqa: F841 (kept alive)
        with _doing(f"make a {format.type} image of {order}, {channel_type}"):
            # pyopencl's `create_image` and `enqueue_copy` handle only some types of image.
            return cl.Image(self._context, cl.mem_flags.READ_WRITE, pixel, desc=shape, _through_create_image=True)

    def write(self, memory: Any, format: ImageFormat | None, contents: Array) -> None:
        with _doing("copy to the device"):
            if format:
                cl._cl._enqueue_write_image(self._queue, memory, (0, 0, 0), format.extent, contents)
            elif contents.nbytes:
                cl.enqueue_copy(self._queue, memory, contents.reshape(-1).view("u1"))

    def read(self, memory: Any, format: ImageFormat | None, contents: Array) -> None:
        with _doing("copy from the device"):
            if format:
                cl._cl._enqueue_read_image(self._queue, memory, (0, 0, 0), format.extent, contents)
            elif contents.nbytes:
                cl.enqueue_copy(self._queue, contents.reshape(-1).view("u1"), memory)

    def build(self, binary: bytes) -> _Program:
        with _doing("build the module"), warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)  # some drivers log every success
            return _Program(cl.Program(self._context, binary).build(devices=[self.device]), {})

    def launch(self, program: _Program, kernel: Kernel, arguments: Sequence[Bound], grid: Grid) -> None:
        with _doing("run it"), self._launching:
            if kernel.name not in program.kernels:
                program.kernels[kernel.name] = cl.Kernel(program.built, kernel.name)
            entry = program.kernels[kernel.name]
            handles = [self._handle(argument) for argument in arguments]  # a kernel keeps no reference to them
            for index, handle in enumerate(handles):
                entry.set_arg(index, handle)
            cl.enqueue_nd_range_kernel(self._queue, entry, *grid).wait()

    def _handle(self, argument: Bound) -> Any:
        if isinstance(argument, Memory):
            return argument.native
        if isinstance(argument, Local):
            return cl.LocalMemory(max(int(argument.size), 1))
        if isinstance(argument, Sampler):
            addressing, filter = argument.addressing.upper(), argument.filter.upper()
            modes = getattr(cl.addressing_mode, addressing), getattr(cl.filter_mode, filter)
            return cl.Sampler(self._context, bool(argument.normalized), *modes)
        return argument


def _find_device(name: object) -> Any:
    if not isinstance(name, str):
        raise LaunchError(f"a device is chosen by its name, a pyopencl.Device or a CommandQueue; not {name!r}")
    devices = []
    with suppress(cl.LogicError):  # which is how the loader says that it has no driver
        devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    if not devices:
        raise LaunchError("no OpenCL device is installed; PoCL and Intel's runtime are drivers for CPUs")
    labels = {device: f"{device.platform.name}: {device.name}" for device in devices}
    matching = [device for device in devices if name.lower() in labels[device].lower()]
    if not matching:
        raise LaunchError(f"no device has {name!r} in its name; there are {'; '.join(labels.values())}")
    return min(matching, key=lambda device: (not _takes_spirv(device), not device.type & cl.device_type.GPU))


def _takes_spirv(device: Any) -> bool:
    with suppress(UsageError):
        return bool(query(device))
    return False
