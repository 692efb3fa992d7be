"""A device: its memory, its queue, and the modules that are compiled for it and loaded on it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from spirvgen.compiler import Result
from spirvgen.diagnostics import CompileError
from spirvgen.reflection import Reflection
from spirvgen.runtime import memory
from spirvgen.runtime.arrays import UNTYPED
from spirvgen.runtime.backend import Allocation
from spirvgen.runtime.choice import open_driver
from spirvgen.runtime.compiling import compile_cached
from spirvgen.runtime.constants import with_constants
from spirvgen.runtime.memory import Buffer, Image
from spirvgen.runtime.program import Program
from spirvgen.runtime.queue import Event, Queue
from spirvgen.runtime.resources import Array, LaunchError
from spirvgen.runtime.values import describe
from spirvgen.target import Target


class Device:
    """An OpenCL, Vulkan or WebGPU device, and `target`, what to compile for it.

    `which` holds words from the names of the device, its platform or its API, such as "vulkan nvidia". By default they
    come from `SPIRVGEN_DEVICE`. Among the devices that match, a GPU comes first. To share memory with other code, give
    its `pyopencl.CommandQueue`, or a `pyopencl.Device`.
    """

    def __init__(self, which: Any = "") -> None:
        driver = open_driver(which)
        self._queue = Queue(driver)
        self.api, self.name, self.native, self.limits = driver.api, driver.name, driver.native, driver.limits
        try:
            self.target = Target.from_device(driver.native)
        except CompileError as failure:
            raise LaunchError(failure.diagnostics[0].message) from None

    def __repr__(self) -> str:
        return f"Device({self.name!r})"

    def compile(self, source: object, target: Target | None = None, **options: Any) -> Result:
        """`spirvgen.compile`, by default for this device's target, through the cache on disk."""
        return compile_cached(source, target or self.target, options)

    def load(
        self,
        module: Result | bytes,
        reflection: Reflection | None = None,
        *,
        check: bool = True,
        constants: Mapping[int, object] | None = None,
        reaches: Iterable[Buffer] = (),
    ) -> Program:
        """Have the driver build what `compile` returned, or a stored module with its reflection.

        check: refuse a module that has imports or needs what the device doesn't advertise, as drivers abort on those.
        constants: the values of specialization constants, by their ids in the IR.
        reaches: the buffers that kernels use by their `address`, and not as arguments. The program keeps them alive.
        """
        if isinstance(module, Result):
            reflection, module = module.reflection, module.binary
        if not isinstance(module, bytes) or module[:4] != b"\x03\x02\x23\x07" or not isinstance(reflection, Reflection):
            raise LaunchError("load takes the result of spirvgen.compile, or the bytes of a module and its Reflection")
        if len(module) % 4:
            raise LaunchError(f"the module is cut short: its {len(module)} bytes are no whole number of words")
        if re.sub(r"[\d.]+$", "", reflection.environment) != self.api:
            problem = f"the module is for {reflection.environment}, and the device takes {self.target.environment}"
            raise LaunchError(f"{problem}; compile it for device.target")
        if check:
            self._check(reflection)
        if not isinstance(reaches, Iterable):
            raise LaunchError(f"reaches is a list of Buffers, not {describe(reaches)}")
        reached = [self._reached(buffer, reflection) for buffer in reaches]
        binary = with_constants(module, reflection, constants) if constants else module
        return Program(self._queue, binary, reflection, reached)

    def _reached(self, buffer: object, module: Reflection) -> Allocation:
        if not isinstance(buffer, Buffer) or buffer._queue is not self._queue:
            raise LaunchError(f"reaches takes Buffers of this Device, not {describe(buffer)}")
        if buffer.address is None or module.binds_buffers:
            raise LaunchError("with this module and this device, a kernel can reach a buffer only as an argument")
        allocation: Allocation = buffer._span.allocation
        return allocation

    def lacks(self, module: Reflection) -> list[str]:
        """What a module for this API needs, and the device doesn't advertise."""
        return self._queue.driver.lacks(module)

    def _check(self, module: Reflection) -> None:
        if module.imports:
            raise LaunchError(f"the module imports {', '.join(module.imports)}; link their definitions in first")
        if lacking := self.lacks(module):
            advice = "compile it for device.target, or load it with check=False to try all the same"
            raise LaunchError(f"the module needs what the device doesn't advertise: {', '.join(lacking)}; {advice}")

    def empty(self, shape: Any, dtype: Any = np.float64) -> Buffer:
        """A buffer whose contents are not set."""
        return memory.new_buffer(self._queue, shape, dtype)

    def zeros(self, shape: Any, dtype: Any = np.float64) -> Buffer:
        buffer = self.empty(shape, dtype)
        buffer.reshape(-1).view(np.uint8).fill(0)
        return buffer

    def buffer(self, contents: Any) -> Buffer:
        """A copy of an array, in C order."""
        array = self._array(contents)
        buffer = self.empty(array.shape, array.dtype)
        buffer.write(array)
        return buffer

    def wrap(self, array: object) -> Buffer:
        """A pyopencl array or buffer of this device's context as a `Buffer`, with no copy."""
        if not (buffer := memory.adopted(self._queue, array)):
            raise LaunchError(f"wrap takes a pyopencl array or buffer, on an OpenCL device; not {describe(array)}")
        return buffer

    def image(self, pixels: Any, type: str = "2d", *, normalized: bool = False) -> Image:
        """A copy of an array, as an image. A kernel reads `normalized` integers as floats from 0 or -1 to 1."""
        array = self._array(pixels)
        image = Image(self._queue, array, type, normalized)
        image.write(array)
        return image

    def _array(self, contents: object) -> Array:
        array = memory.as_array(self._queue, contents)
        return array.view(np.uint8) if array.dtype == UNTYPED and array is not contents else array

    def copy(self, destination: object, source: object) -> Event:
        """Queue a copy between two buffers, or between the host and the device. A source on the host is read now."""
        return memory.copy(self._queue, destination, source)

    def record(self) -> Event:
        """An event that ends when all the work that is queued now has ended."""
        return self._queue.submit("a mark", self._queue.driver.mark)

    def synchronize(self) -> None:
        """Wait for all queued work, and raise the first failure that no wait has raised, of any thread."""
        self._queue.finish()
        self._queue.tell()
