"""Compiling the IR that Numba makes of a kernel, and launching it on the arguments that Numba has flattened."""

from __future__ import annotations

import re
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, Final

from spirvgen.jit.choice import current_device
from spirvgen.jit.numba import halves, reshape, symbols
from spirvgen.jit.numba.driver import most_threads
from spirvgen.jit.numba.errors import HEAP, needs_nvidia
from spirvgen.jit.numba.memory import ADDRESSES, DeviceRegion, HostRegion, VariableRegion
from spirvgen.jit.shared_memory import shared_arguments
from spirvgen.runtime import Buffer, LaunchError, Pointer

_DECLARATION: Final = re.compile(r'^declare [^@\n]*@"([^"]+)"', re.MULTILINE)
# By the start of a function's name.
_MISSING_FEATURES: Final = {
    "cudaCG": "synchronizing a whole grid (cooperative groups)",
    "NRT_": HEAP,
}
_USUAL_BLOCK: Final = 256  # threads; a GPU may not run more of a kernel that needs many registers


class Kernel:
    def __init__(
        self,
        python_name: str,
        symbol: str,
        modules: Sequence[str],
        shims: str,
        captured: Iterable[int],
        is_optimized: bool,
    ) -> None:
        """The first of `modules` has the kernel.

        shims: the C++ that Numba has written for its 16-bit floats.
        captured: the addresses of global device arrays, which Numba has written into the kernel.
        """
        reached = [_captured_buffer(address) for address in captured if address]
        called = {one for module in modules for one in _DECLARATION.findall(module)}
        for prefix, feature in _MISSING_FEATURES.items():
            if any(one.startswith(prefix) for one in called):
                raise needs_nvidia(feature)
        device, name = current_device(), symbols.short_name(python_name)
        source, *libraries = symbols.renumbered([modules[0].replace(f'"{symbol}', f'"{name}'), *modules[1:]])
        libraries += filter(None, [halves.library(shims, called), reshape.library(called)])
        result = device.compile(source, link=libraries, no_imports=True, opt_level=2 if is_optimized else 0)
        self._program, self._reflection = device.load(result, reaches=reached), result.kernels[name]
        self._pointers = [index for index, one in enumerate(self._reflection.arguments) if one.kind == "buffer"]
        self._symbol = symbol
        self._variables: dict[str, tuple[int, int]] = {}
        self.shared_memory = self._reflection.local_memory
        self.most_threads = min(most_threads(), (self._reflection.workgroup_items or (1, most_threads()))[1])
        self.usual_threads = min(self.most_threads, _USUAL_BLOCK)

    def variable(self, name: str) -> tuple[int, int]:
        """The address and the size of one whose name starts with the kernel's symbol."""
        if name not in self._variables:
            region = VariableRegion(self._program, self._reflection.name + name.removeprefix(self._symbol))
            self._variables[name] = ADDRESSES.add(region, None), region.size
            weakref.finalize(self, ADDRESSES.remove, self._variables[name][0])
        return self._variables[name]

    def launch(self, grid: Sequence[int], block: Sequence[int], shared_size: int, given: Iterable[Any]) -> None:
        """Each of `given` is a number of Python, numpy or ctypes. A pointer is an address."""
        arguments = [getattr(one, "value", one) for one in given]
        copies: dict[HostRegion, DeviceRegion] = {}
        for index in self._pointers:
            arguments[index] = _pointer(arguments[index], copies) if arguments[index] else None
        arguments += shared_arguments(self._program, self._reflection.name, shared_size)
        total = tuple(blocks * threads for blocks, threads in zip(grid, block, strict=True))
        if min(grid) < 1:
            raise LaunchError(f"a grid has at least one block in each dimension, and this one is {tuple(grid)}")
        self._program.enqueue(self._reflection.name, *arguments, global_size=total, workgroup_size=tuple(block))
        for region, copy in copies.items():
            copy.read(0, region.contents)


def _captured_buffer(address: int) -> Buffer:
    region, _ = ADDRESSES.find(address)
    if not isinstance(region, DeviceRegion) or region.buffer.address is None:
        advice = "pass it as an argument"
        raise LaunchError(f"the kernel captures an array that has no fixed address on {current_device()!r}; {advice}")
    return region.buffer


def _pointer(address: int, copies: dict[HostRegion, DeviceRegion]) -> Pointer:
    region, offset = ADDRESSES.find(int(address))
    if isinstance(region, DeviceRegion):
        return region.buffer.at(offset)
    assert isinstance(region, HostRegion)
    if region not in copies:
        copies[region] = DeviceRegion(region.size)
        copies[region].write(0, region.contents)
    return copies[region].buffer.at(offset)
