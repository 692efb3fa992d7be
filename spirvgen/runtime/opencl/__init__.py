"""The `Driver` for OpenCL, through pyopencl."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import partial
from typing import Any

import pyopencl as cl

from spirvgen.diagnostics import UsageError
from spirvgen.reflection import Reflection
from spirvgen.runtime.backend import Driver, Limits, Offer, Span, Work
from spirvgen.runtime.opencl.commands import Commands, doing
from spirvgen.runtime.opencl.memory import Buffer, Image, adopt, allocate
from spirvgen.runtime.opencl.programs import Program
from spirvgen.runtime.resources import ImageFormat, LaunchError
from spirvgen.spirv.device_support import query
from spirvgen.spirv.grammar import implied_capabilities


class OpenCL(Driver):
    api = "opencl"

    def __init__(self, which: Any) -> None:
        if not isinstance(which, cl.Device | cl.CommandQueue):
            raise LaunchError(f"a device is chosen by its name, a pyopencl.Device or a CommandQueue; not {which!r}")
        # Code that PoCL specializes for a workgroup one item wide can run an extra item. It has no other switch.
        os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
        with doing("open the device"):
            self._commands = Commands(which)
        device = self.native = self._commands.device
        self.name = device.name
        self.limits = Limits(
            workgroup_items=device.max_work_group_size,
            workgroup_size=tuple(device.max_work_item_sizes[:3]),
            workgroups=((1 << device.address_bits) - 1,) * 3,
            local_memory=device.local_mem_size,
            buffer_size=device.max_mem_alloc_size,
            memory=device.global_mem_size,
            compute_units=device.max_compute_units,
        )

    def lacks(self, module: Reflection) -> list[str]:
        support = query(self.native)
        capabilities = {implied for name in support.capabilities for implied in implied_capabilities(name)}
        lacking = [f"SPIR-V {module.spirv_version}"] * (module.spirv_version > support.highest_version)
        lacking += [f"{module.pointer_bits}-bit pointers"] * (module.pointer_bits != support.pointer_bits)
        lacking += [name for name in module.extensions if name not in support.extensions]
        return lacking + [f"the {name} capability" for name in module.capabilities if name not in capabilities]

    def build(self, binary: bytes, reflection: Reflection) -> Program:
        return Program(self._commands, binary, reflection)

    def allocate(self, size: int) -> Buffer:
        return allocate(self._commands, size)

    def create_image(self, format: ImageFormat) -> Image:
        return Image(self._commands, format)

    def mark(self) -> Work:
        return self._commands.run("queue a marker", cl.enqueue_marker)

    def adopt(self, value: object) -> tuple[Span, tuple[int, ...], Any] | None:
        return adopt(self._commands, value)


def offers() -> list[Offer]:
    devices = []
    with suppress(cl.LogicError):  # which is how the loader says that it has no driver
        for platform in cl.get_platforms():
            with suppress(cl.Error):  # a driver whose hardware is gone must not hide the others
                devices += platform.get_devices()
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
