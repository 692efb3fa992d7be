"""Loading a kernel that Triton has compiled, and launching it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from triton import OutOfResources
from triton.backends.driver import decompose_descriptor, expand_signature

from spirvgen import CompileError
from spirvgen.jit.choice import current_device
from spirvgen.jit.shared_memory import shared_arguments
from spirvgen.jit.triton.tensors import as_pointer, as_tensor
from spirvgen.runtime import Program, Strided


def load(name: str, ir: bytes, shared: int) -> Program:
    """Emulated warps need some of the local memory too."""
    device = current_device()
    limit = device.limits.local_memory
    try:
        result = device.compile(ir, replace(device.target, local_memory=max(limit - shared, 1)), entries=[name])
    except CompileError as failure:
        if failure.diagnostics[0].code != "local-memory":
            raise
        raise OutOfResources(f"{shared} and more for warps", limit, "shared memory") from failure
    return device.load(result)


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._name, self._threads = metadata.name, metadata.num_warps * metadata.warp_size
        self._types, self._shared = list(source.signature.values()), max(metadata.shared, 4)

    def __call__(self, x: int, y: int, z: int, _: int, program: Program, *rest: Any) -> None:
        """The arguments are Triton's. A launch on arrays of the host waits, and any other is only queued."""
        _packed, described, on_enter, on_exit, *values = rest
        arguments = [*_flattened(self._types, values), None, None]  # Triton's scratch memory is for Hopper
        arguments += shared_arguments(program, self._name, self._shared)
        start = program.launch if Strided in map(type, arguments) else program.enqueue
        if on_enter:
            on_enter(described)
        start(self._name, *arguments, global_size=(x * self._threads, y, z), workgroup_size=(self._threads, 1, 1))
        if on_exit:
            on_exit(described)


def _flattened(types: Iterable[Any], values: Iterable[Any]) -> Iterator[Any]:
    for type, value in zip(types, values, strict=True):
        if isinstance(type, tuple):
            yield from _flattened(type, value)
        elif type.startswith("tensordesc"):
            yield from _flattened(expand_signature([type], None, ""), decompose_descriptor(value))
        elif type != "constexpr":
            yield as_pointer(value) if type[0] == "*" else as_tensor(value)
