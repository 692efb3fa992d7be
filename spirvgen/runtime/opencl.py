"""The `Driver` for OpenCL, through pyopencl."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from threading import Lock
from typing import Any, Final, NamedTuple

import numpy as np
import pyopencl as cl

from spirvgen.diagnostics import UsageError
from spirvgen.reflection import TRAP_KERNEL_PREFIX, Kernel, Reflection, Trap, Variable
from spirvgen.runtime.resources import (
    Array,
    Bound,
    Grid,
    ImageFormat,
    LaunchError,
    Local,
    Memory,
    Offer,
    Sampler,
    numbered_trap,
)
from spirvgen.spirv.device_support import query
from spirvgen.spirv.grammar import implied_capabilities

_CHANNEL_ORDERS: Final = {1: "R", 2: "RG", 4: "RGBA"}
# By the kind of a dtype and whether it is normalized; the width follows.
_CHANNEL_TYPES: Final = {
    ("i", False): "SIGNED_INT",
    ("u", False): "UNSIGNED_INT",
    ("i", True): "SNORM_INT",
    ("u", True): "UNORM_INT",
}
_FLOAT_CHANNEL_TYPES: Final = {16: "HALF_FLOAT", 32: "FLOAT"}
_COPYING_WORKGROUP: Final = 64  # always the same, since PoCL compiles a kernel again for each size


class _Program(NamedTuple):
    built: Any
    kernels: dict[str, Any]  # those launched so far
    module: Reflection
    trap_kernels: list[str]  # one for each module that can trap, of those that were linked into this one
    trap_number: Any  # their buffer


@contextmanager
def _doing(what: str) -> Iterator[None]:
    try:
        yield
    except cl.Error as failure:
        raise LaunchError(f"the driver failed to {what}: {failure}") from failure


class OpenCL:
    def __init__(self, which: Any) -> None:
        if not isinstance(which, cl.Device | cl.CommandQueue):
            raise LaunchError(f"a device is chosen by its name, a pyopencl.Device or a CommandQueue; not {which!r}")
        with _doing("open the device"):
            if not isinstance(which, cl.CommandQueue):
                context = cl.Context([which])  # with Intel's driver, a queue doesn't keep its context alive
                which = cl.CommandQueue(context)
            self._queue, self._context, self.device = which, which.context, which.device
        self._launching = Lock()  # a kernel object holds the arguments of one launch at a time
        self.name: str = self.device.name
        self.local_memory: int = self.device.local_mem_size
        self.largest_workgroup: int = self.device.max_work_group_size
        self.longest_workgroup: Sequence[int] = self.device.max_work_item_sizes
        self.most_workgroups: Sequence[int] = [1 << self.device.address_bits] * 3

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

    def lacks(self, module: Reflection) -> list[str]:
        support = query(self.device)
        capabilities = {implied for name in support.capabilities for implied in implied_capabilities(name)}
        lacking = [f"SPIR-V {module.spirv_version}"] * (module.spirv_version > support.highest_version)
        lacking += [f"{module.pointer_bits}-bit pointers"] * (module.pointer_bits != support.pointer_bits)
        lacking += [name for name in module.extensions if name not in support.extensions]
        return lacking + [f"the {name} capability" for name in module.capabilities if name not in capabilities]

    def _build_options(self, module: Reflection) -> list[str]:
        """Intel's driver links its functions of generic pointers only if the host names an OpenCL C that has them."""
        version = self.device.version.split()[1]
        if "GenericPointer" not in module.capabilities or version < "2":
            return []
        return ["-cl-std=CL2.0" if version < "3" else "-cl-std=CL3.0"]

    def build(self, binary: bytes, reflection: Reflection) -> _Program:
        with _doing("build the module"), warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)  # some drivers log every success
            built = cl.Program(self._context, binary).build(self._build_options(reflection), devices=[self.device])
            names = built.kernel_names.split(";") if TRAP_KERNEL_PREFIX.encode() in binary else []
        takers = [name for name in names if name.startswith(TRAP_KERNEL_PREFIX)]
        return _Program(built, {}, reflection, takers, self.create_buffer(4) if takers else None)

    def launch(self, program: _Program, kernel: Kernel, arguments: Sequence[Bound], grid: Grid) -> Trap | None:
        with _doing("run it"), self._launching:
            self._run(program, kernel.name, [self._handle(argument) for argument in arguments], grid)
            traps = [self._take_trap(program, name) for name in program.trap_kernels]
        return next(filter(None, traps), None)

    def copy_variable(self, program: _Program, variable: Variable, start: int, data: Array, is_write: bool) -> None:
        module, staging = program.module, self.create_buffer(data.size)
        if is_write:
            self.write(staging, None, data)
        size_t, group = np.dtype(f"uint{module.pointer_bits}").type, min(_COPYING_WORKGROUP, self.largest_workgroup)
        handles = [
            staging,
            np.uint32(module.variables.index(variable)),
            size_t(start),
            size_t(data.size),
            np.uint32(is_write),
        ]
        with _doing("copy it"), self._launching:
            self._run(
                program, str(module.variable_kernel), handles, Grid((data.size + -data.size % group,), (group,), None)
            )
        if not is_write:
            self.read(staging, None, data)

    def _take_trap(self, program: _Program, taker: str) -> Trap | None:
        number = np.zeros(1, np.uint32)
        self._run(program, taker, [program.trap_number], Grid((1,), (1,), None))
        cl.enqueue_copy(self._queue, number, program.trap_number)
        return numbered_trap(program.module.traps if taker == program.module.trap_kernel else (), int(number[0]))

    def _run(self, program: _Program, name: str, handles: list[Any], grid: Grid) -> None:
        """A kernel keeps no reference to its arguments, so `handles` must outlive the wait."""
        if name not in program.kernels:
            program.kernels[name] = cl.Kernel(program.built, name)
        entry = program.kernels[name]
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


def offers() -> list[Offer]:
    devices = []
    with suppress(cl.LogicError):  # which is how the loader says that it has no driver
        devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    if not devices:
        raise LaunchError("no OpenCL device is installed; PoCL and Intel's runtime are drivers for CPUs")
    return [
        Offer(f"OpenCL, {one.platform.name}: {one.name}", _takes_spirv(one), _rank(one), partial(OpenCL, one))
        for one in devices
    ]


def _rank(device: Any) -> int:
    return int(bool(device.host_unified_memory)) if device.type & cl.device_type.GPU else 2


def _takes_spirv(device: Any) -> bool:
    with suppress(UsageError):
        return bool(query(device))
    return False
