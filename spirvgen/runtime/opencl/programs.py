"""A built module, and the launch of its kernels."""

from __future__ import annotations

import ctypes
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Final

import numpy as np
import pyopencl as cl
from pyopencl.characterize import has_src_build_cache

from spirvgen.ir.layout import round_up
from spirvgen.reflection import TRAP_KERNEL_PREFIX, Kernel, Reflection, Variable
from spirvgen.runtime import cache
from spirvgen.runtime.backend import Dispatch, Grid, Module, Series, Span, Work, numbered_trap
from spirvgen.runtime.opencl.commands import Commands, doing
from spirvgen.runtime.opencl.memory import Buffer, allocate
from spirvgen.runtime.resources import Array, LaunchError, Local, Sampler

_COPYING_WORKGROUP: Final = 64  # always the same, since a driver may compile a kernel again for each size
_ALIGNMENT: Final = 128  # of a buffer
_SVM_PTRS: Final = 0x11B6
# `Kernel.set_arg` gets to bytes only after it has tried every other class, which takes longer than a launch.
_set_bytes: Final = cl.Kernel._set_arg_buf
_set_object: Final = cl.Kernel.set_arg


class Program(Module):
    def __init__(self, commands: Commands, binary: bytes, reflection: Reflection) -> None:
        self._commands, self._reflection = commands, reflection
        self._entries: dict[str, Any] = {}
        with doing("build the module"), warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)  # some drivers log every success
            self._built = _build(commands, binary, _build_options(commands.device, reflection))
            names = self._built.kernel_names.split(";") if TRAP_KERNEL_PREFIX.encode() in binary else []
        # Each module that can trap has one, of those that were linked into this one.
        self._trap_kernels = [name for name in names if name.startswith(TRAP_KERNEL_PREFIX)]
        self._trap_number = allocate(commands, 4) if self._trap_kernels else None

    def prepare(self, kernel: Kernel, grid: Grid, local_sizes: Sequence[int]) -> Dispatch:
        has_whole_warps = grid.workgroup_size and grid.workgroup_size[0] % (kernel.subgroup_size or 1) == 0
        name = (has_whole_warps and kernel.whole_warps_kernel) or kernel.name
        return partial(self._launch, kernel, self._entry(name), grid)

    def copy_variable(self, variable: Variable, start: int, data: Array, is_write: bool) -> Work:
        module, staging = self._reflection, allocate(self._commands, data.size)
        size_t = np.dtype(f"uint{module.pointer_bits}").type
        numbers = np.uint32(module.variables.index(variable)), size_t(start), size_t(data.size), np.uint32(is_write)
        group = min(_COPYING_WORKGROUP, self._commands.device.max_work_group_size)
        works = [staging.write(0, data)] if is_write else []
        grid = Grid((round_up(data.size, group),), (group,), None)
        works.append(self._run_hidden(str(module.variable_kernel), grid, staging, *numbers))
        return Series(works if is_write else [*works, staging.read(0, data)])

    def _entry(self, name: str) -> Any:
        if name not in self._entries:
            with doing("make the kernel"):
                entry = cl.Kernel(self._built, name)
            if self.reached:
                _name_pointers(entry, [one.address for one in self.reached])
            self._entries[name] = entry
        return self._entries[name]

    def _launch(self, kernel: Kernel, entry: Any, grid: Grid, is_timed: bool, bound: list[Any]) -> Work:
        try:
            for index, value in enumerate(bound):
                if type(value) is bytes:
                    _set_bytes(entry, index, value)
                elif type(value) is not Span:
                    _set_object(entry, index, self._handle(value))
                elif value.handle is not None:
                    _set_object(entry, index, value.handle)
                else:
                    return self._launch_on_copy(kernel, partial(self._launch, kernel, entry, grid, True), bound, value)
        except cl.Error as failure:
            raise LaunchError(f"the driver failed to take argument {index}: {failure}") from failure
        commands, (total, group, offset) = self._commands, grid
        try:
            launch = commands.started(cl.enqueue_nd_range_kernel(commands.queue, entry, total, group, offset))
        except cl.Error as failure:
            raise LaunchError(f"the driver failed to run it: {failure}") from failure
        if not self._trap_kernels:
            return launch
        return Series([launch], [work for name in self._trap_kernels for work in self._take_trap(name)])

    def _launch_on_copy(
        self, kernel: Kernel, launch: Callable[[list[Any]], Work], bound: list[Any], span: Span
    ) -> Work:
        """For a pointer that the driver can't pass: what it reaches is moved, so that it is the start of a buffer."""
        spans = [(one, value) for one, value in zip(kernel.arguments, bound, strict=True) if type(value) is Span]
        sharing = [(one, value) for one, value in spans if value is span or value.overlaps(span)]
        is_written = any(one.access != "read_only" or one.may_cast_away_const for one, _ in sharing)
        moved = [value for _, value in sharing if (value.start, value.end, value.at) == (span.start, span.end, span.at)]
        if len(moved) < len(sharing) and any(one.access != "read_only" for one, _ in sharing):
            raise LaunchError("outside shared virtual memory, arguments that overlap must start at aligned addresses")
        alignment = max(self._commands.device.mem_base_addr_align // 8, _ALIGNMENT)
        skipped, size = (span.start - span.at) % alignment, span.end - span.start
        copy = allocate(self._commands, skipped + size + 1)
        there = Span(copy, skipped, skipped + size, skipped + span.at - span.start)
        if there.handle is None:
            raise LaunchError("the driver takes no pointer into the middle of a buffer")
        before = [copy.copy(skipped, span.allocation, span.start, size)] if size else []
        work = launch([there if any(value is one for one in moved) else value for value in bound])
        after = [span.allocation.copy(span.start, copy, skipped, size)] if size and is_written else []
        return Series([work], before + after)

    def _take_trap(self, taker: str) -> list[Work]:
        assert self._trap_number
        number, module = np.zeros(1, np.uint32), self._reflection
        take = self._run_hidden(taker, Grid((1,), (1,), None), self._trap_number)
        read = self._commands.run("report", cl.enqueue_copy, number, self._trap_number.native, is_blocking=False)
        read.then = lambda: numbered_trap(module.traps if taker == module.trap_kernel else (), int(number[0]))
        return [take, read]

    def _run_hidden(self, name: str, grid: Grid, buffer: Buffer, *numbers: Any) -> Work:
        entry = self._entry(name)
        with doing("take an argument"):
            _set_object(entry, 0, buffer.native)
            for index, number in enumerate(numbers, 1):
                _set_bytes(entry, index, number.tobytes())
        command = self._commands.run("run a hidden kernel", cl.enqueue_nd_range_kernel, entry, *grid)
        command.kept = buffer
        return command

    def _handle(self, argument: Any) -> Any:
        if isinstance(argument, Local):
            return cl.LocalMemory(max(int(argument.size), 1))
        if isinstance(argument, Sampler):
            return self._commands.sampler(argument)
        return None if argument is None else argument.native


def _name_pointers(entry: Any, addresses: Sequence[int | None]) -> None:
    """A GPU's driver makes only those resident that it is told of. pyopencl has no call for this, but links to it."""
    library = ctypes.CDLL("OpenCL.dll" if sys.platform == "win32" else cl._cl.__file__)
    kernel, pointers = ctypes.c_void_p(entry.int_ptr), (ctypes.c_void_p * len(addresses))(*addresses)
    if status := library.clSetKernelExecInfo(kernel, _SVM_PTRS, ctypes.c_size_t(ctypes.sizeof(pointers)), pointers):
        raise LaunchError(f"the driver failed to take the buffers that it reaches: {cl.status_code.to_string(status)}")


def _build_options(device: Any, module: Reflection) -> list[str]:
    """Intel's driver links its functions of generic pointers only if the host names an OpenCL C that has them."""
    version = device.version.split()[1]
    if "GenericPointer" not in module.capabilities or version < "2":
        return []
    return ["-cl-std=CL2.0" if version < "3" else "-cl-std=CL3.0"]


def _build(commands: Commands, binary: bytes, options: list[str]) -> Any:
    """The driver's own binary is kept on disk, unless the driver does that itself."""
    context, device = commands.context, commands.device
    if has_src_build_cache(device) or not cache.capacity():
        return cl.Program(context, binary).build(options, devices=[device])
    versions = device.platform.version, device.version, device.driver_version, device.extensions
    key = cache.key_of("opencl", device.platform.name, device.name, *versions, *options, binary)
    if stored := cache.get(key):
        with suppress(cl.Error):
            return cl.Program(context, [device], [stored]).build(options, devices=[device])
    built = cl.Program(context, binary).build(options, devices=[device])
    with suppress(cl.Error):
        cache.put(key, built.binaries[built.devices.index(device)])
    return built
