"""`spirvgen.runtime` on one driver, in a child process that is started again after a crash or a hang."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from spirvgen import Reflection, Result, Target
from spirvgen.runtime import Device, LaunchError
from tools import toolchain
from tools.drivers import PLATFORM_NAMES, VULKAN, Child, DriverError
from tools.drivers.process import serve


class RemoteDevice:
    """Unlike `tools.drivers.Driver`, it knows the device's target, and a failure costs only its own launch."""

    def __init__(self, driver: str, timeout: float = 60, one_thread: bool = False) -> None:
        self.driver, self.timeout = driver, timeout
        self._environment = toolchain.driver_environment(driver)
        if one_thread:
            self._environment |= toolchain.ONE_THREAD | {"LP_NUM_THREADS": "1"}
        self._child: Child | None = None
        self._loaded: dict[int, tuple[bytes, str]] = {}
        self.target: Target = self._ask("target", timeout=120)

    def __enter__(self) -> RemoteDevice:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._child:
            self._child.stop()
        self._child, self._loaded = None, {}

    def load(self, module: Result | tuple[bytes, str], slot: int = 0) -> None:
        """Build a module, or a binary with its reflection as JSON, unless the slot holds it already."""
        if isinstance(module, Result):
            module = module.binary, module.reflection.to_json()
        if self._loaded.get(slot) != module:
            self._ask("load", slot, *module, timeout=5 * self.timeout)
            self._loaded[slot] = module

    def launch(
        self, kernel: str, arguments: Sequence[Any], block: Sequence[int], blocks: int, slot: int = 0, repeats: int = 1
    ) -> tuple[np.ndarray, float]:
        """The first argument as the kernel left it, and the processor time of the fastest launch, in seconds."""
        grid = block[0] * blocks, *block[1:]
        return self._ask("launch", slot, kernel, arguments, grid, tuple(block), repeats, timeout=self.timeout)

    def _ask(self, *request: object, timeout: float) -> Any:
        self._child = self._child or Child(self.driver, self._environment, "tools.fuzzers.simt.devices")
        try:
            reply = self._child.ask(request, timeout)
        except BaseException:
            self.close()
            raise
        if isinstance(reply, str):
            raise DriverError(f"{self.driver}: {reply}")
        return reply


class _Server:
    def __init__(self, driver: str) -> None:
        self.device = Device(VULKAN if driver == VULKAN else f"opencl {PLATFORM_NAMES[driver]}")
        self.programs: dict[int, Any] = {}

    def run(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self, method)(*arguments)
        except LaunchError as error:
            return str(error)

    def target(self) -> Target:
        return self.device.target

    def load(self, slot: int, binary: bytes, reflection: str) -> None:
        self.programs[slot] = self.device.load(binary, Reflection.from_json(reflection))

    def launch(self, slot: int, kernel: str, arguments: Any, grid: Any, block: Any, repeats: int) -> Any:
        bound = [self.device.buffer(each) if isinstance(each, np.ndarray) else each for each in arguments]
        times = []
        for _ in range(repeats):
            start = time.process_time()
            self.programs[slot].launch(kernel, *bound, global_size=grid, workgroup_size=block)
            times.append(time.process_time() - start)
        return bound[0].read(), min(times)


if __name__ == "__main__":
    serve(_Server(sys.argv[1]), Connection(int(sys.argv[2])))
