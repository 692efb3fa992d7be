"""Devices, and the programs that are loaded on them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from spirvgen.compiler import Result
from spirvgen.diagnostics import CompileError
from spirvgen.reflection import Reflection
from spirvgen.runtime.arguments import Binding
from spirvgen.runtime.choice import open_driver
from spirvgen.runtime.grids import Size, make_grid
from spirvgen.runtime.resources import Array, Buffer, Driver, Image, LaunchError
from spirvgen.runtime.variables import array_for, bytes_for, find_variable
from spirvgen.target import Target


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
    """A module that is ready to run, its constructors included. `Device.load` makes one."""

    def __init__(self, driver: Driver, binary: bytes, reflection: Reflection) -> None:
        self.kernels = reflection.kernels
        self.variables = {variable.name: variable for variable in reflection.variables}
        self._driver = driver
        self._built = driver.build(binary, reflection)
        self._destructors = list(reflection.destructors)
        for constructor in reflection.constructors:
            self._run_alone(constructor)

    def __enter__(self) -> Program:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Run the module's destructors, and free it. A program that is just dropped is freed without them."""
        destructors, self._destructors = self._destructors, []
        try:
            for destructor in destructors:
                self._run_alone(destructor)
        finally:
            self._built = None

    def read(self, variable: str, dtype: Any = None) -> Array:
        """A copy of one of the module's variables: by default in its own shape and type, or else as bytes."""
        found = find_variable(self.variables, variable)
        with _about(f"variable {variable!r}"):
            contents = array_for(found, dtype)
            self._driver.copy_variable(self._open(), found, 0, contents.reshape(-1).view("u1"), is_write=False)
        return contents

    def write(self, variable: str, contents: object, *, offset: int | None = None) -> None:
        """Set one of the module's variables from an array, numbers or bytes. With an `offset` in bytes, set a part."""
        found = find_variable(self.variables, variable)
        with _about(f"variable {variable!r}"):
            data = bytes_for(found, contents, offset)
            if data.size:
                self._driver.copy_variable(self._open(), found, int(offset or 0), data, is_write=True)

    def launch(
        self,
        kernel: str,
        *arguments: object,
        global_size: Size,
        workgroup_size: Size | None = None,
        offset: Size | None = None,
    ) -> None:
        """Run a kernel and wait for it. What it wrote to an array is in that array afterwards.

        A trap or a failed assertion raises a `LaunchError`, once the arrays are updated.

        global_size: how many work-items there are in all, in one to three dimensions.
        workgroup_size: by default the one that the kernel fixes, or one in its bounds that divides `global_size`.
        offset: the global id of the first work-item.
        """
        if kernel not in self.kernels:
            raise LaunchError(f"the module has no kernel {kernel!r}; it has {', '.join(self.kernels) or 'none'}")
        reflected = self.kernels[kernel]
        with _about(f"kernel {kernel!r}"):
            grid = make_grid(self._driver, reflected, global_size, workgroup_size, offset)
            binding = Binding(self._driver, reflected, arguments)
            if all(grid.global_size):
                trap = self._driver.launch(self._open(), reflected, binding.bound, grid)
                binding.copy_back()
                if trap:
                    raise LaunchError(str(trap))

    def _open(self) -> Any:
        if (built := self._built) is None:
            raise LaunchError("the program is closed")
        return built

    def _run_alone(self, kernel: str) -> None:
        self.launch(kernel, global_size=self.kernels[kernel].workgroup_size or 1)


@contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except LaunchError as failure:
        raise LaunchError(f"{subject}: {failure}") from failure.__cause__


def _is_for_vulkan(environment: str) -> bool:
    return environment.startswith("vulkan")


def _check_module(module: Reflection, driver: Driver) -> None:
    if module.imports:
        raise LaunchError(f"the module imports {', '.join(module.imports)}; link their definitions in first")
    if lacking := driver.lacks(module):
        advice = "compile it for device.target, or load it with check=False to try all the same"
        raise LaunchError(f"the module needs what the device doesn't advertise: {', '.join(lacking)}; {advice}")
