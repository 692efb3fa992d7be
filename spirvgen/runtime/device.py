"""Devices, and the programs that are loaded on them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from spirvgen.compiler import Result
from spirvgen.diagnostics import CompileError
from spirvgen.reflection import Kernel, Reflection
from spirvgen.runtime.arguments import Binding
from spirvgen.runtime.choice import open_driver
from spirvgen.runtime.resources import Array, Buffer, Driver, Grid, Image, LaunchError
from spirvgen.target import Target

Size = int | Sequence[int]


class Device:
    """An OpenCL or Vulkan device that takes SPIR-V, and `target`, what to compile for it.

    `which` holds words from the names of the device, its platform or its API, such as "vulkan nvidia". Among those that
    match, a GPU comes first. To share memory with other code, give its `pyopencl.CommandQueue`, or a `pyopencl.Device`.
    """

    def __init__(self, which: Any = "") -> None:
        self._driver = open_driver(which)
        self.name = self._driver.name
        self.native = self._driver.device
        try:
            self.target = Target.from_device(self.native)
        except CompileError as failure:
            raise LaunchError(failure.diagnostics[0].message) from None

    def __repr__(self) -> str:
        return f"Device({self.name!r})"

    def buffer(self, contents: Array) -> Buffer:
        """A copy of an array, in C order."""
        return Buffer(self._driver, np.asarray(contents))

    def image(self, pixels: Array, type: str = "2d", *, normalized: bool = False) -> Image:
        """A copy of an array, as an image. A kernel reads `normalized` integers as floats from 0 or -1 to 1."""
        return Image(self._driver, np.asarray(pixels), type, normalized)

    def load(self, module: Result | bytes, reflection: Reflection | None = None, *, check: bool = True) -> Program:
        """Have the driver build what `spirvgen.compile` returned, or a stored module with its reflection.

        check: refuse a module that has imports or needs what the device doesn't advertise, as drivers abort on those.
        """
        if isinstance(module, Result):
            reflection, module = module.reflection, module.binary
        if not isinstance(module, bytes) or module[:4] != b"\x03\x02\x23\x07" or not isinstance(reflection, Reflection):
            raise LaunchError("load takes the result of spirvgen.compile, or the bytes of a module and its Reflection")
        if _is_for_vulkan(reflection.environment) != _is_for_vulkan(self.target.environment):
            problem = f"the module is for {reflection.environment}, and the device takes {self.target.environment}"
            raise LaunchError(f"{problem}; compile it for device.target")
        if check:
            _check_module(reflection, self._driver)
        return Program(self._driver, module, reflection)


class Program:
    """A module that is ready to run. `Device.load` makes one."""

    def __init__(self, driver: Driver, binary: bytes, reflection: Reflection) -> None:
        self.kernels = reflection.kernels
        self._driver = driver
        self._built = driver.build(binary, reflection)

    def launch(
        self,
        kernel: str,
        *arguments: object,
        global_size: Size,
        workgroup_size: Size | None = None,
        offset: Size | None = None,
    ) -> None:
        """Run a kernel and wait for it. What it wrote to an array is in that array afterwards.

        global_size: how many work-items there are in all, in one to three dimensions.
        workgroup_size: by default the one that the kernel fixes, or else one that divides `global_size`.
        offset: the global id of the first work-item.
        """
        if kernel not in self.kernels:
            raise LaunchError(f"the module has no kernel {kernel!r}; it has {', '.join(self.kernels) or 'none'}")
        reflected = self.kernels[kernel]
        try:
            grid = _grid(reflected, global_size, workgroup_size, offset, self._driver.largest_workgroup)
            binding = Binding(self._driver, reflected, arguments)
            if all(grid.global_size):
                self._driver.launch(self._built, reflected, binding.bound, grid)
                binding.copy_back()
        except LaunchError as failure:
            raise LaunchError(f"kernel {kernel!r}: {failure}") from failure.__cause__


def _is_for_vulkan(environment: str) -> bool:
    return environment.startswith("vulkan")


def _check_module(module: Reflection, driver: Driver) -> None:
    if module.imports:
        raise LaunchError(f"the module imports {', '.join(module.imports)}; link their definitions in first")
    if lacking := driver.lacks(module):
        advice = "compile it for device.target, or load it with check=False to try all the same"
        raise LaunchError(f"the module needs what the device doesn't advertise: {', '.join(lacking)}; {advice}")


def _grid(kernel: Kernel, global_size: Size, workgroup_size: Size | None, offset: Size | None, most: int) -> Grid:
    total, fixed = _numbers("global_size", global_size, 0), kernel.workgroup_size
    group = fixed if workgroup_size is None else _numbers("workgroup_size", workgroup_size, 1)
    start = None if offset is None else _numbers("offset", offset, 0)
    if start and len(start) != len(total):
        raise LaunchError(f"offset {start} and global_size {total} differ in their dimensions")
    if group is None:
        return Grid(total, None, start)
    if fixed and (*group, 1, 1)[:3] != fixed:
        raise LaunchError(f"workgroup_size is {group}, but the kernel fixes it at {fixed}")
    if any(size % step for size, step in zip((*total, 1, 1)[:3], (*group, 1, 1)[:3], strict=True)):
        raise LaunchError(f"global_size {total} is no multiple of the workgroup size {group}; it counts work-items")
    if math.prod(group) > most:
        raise LaunchError(f"a workgroup of {group} has more than the {most} work-items that the device allows")
    return Grid(total, (*group, 1, 1)[: len(total)], start)


def _numbers(name: str, given: Any, lowest: int) -> tuple[int, ...]:
    numbers = tuple(given) if isinstance(given, tuple | list) or np.ndim(given) else (given,)
    if not 1 <= len(numbers) <= 3 or not all(isinstance(x, Integral) and lowest <= int(x) < 2**63 for x in numbers):
        raise LaunchError(f"{name} is one to three integers, of {lowest} or more; not {given!r}")
    return tuple(map(int, numbers))
