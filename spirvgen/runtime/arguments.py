"""Checking the arguments of one launch against reflection, and lending arrays to the device for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from spirvgen.reflection import Argument, Kernel
from spirvgen.runtime.resources import Array, Bound, Buffer, Driver, Image, LaunchError, Local, Memory, Sampler
from spirvgen.runtime.values import FLOATS, describe, pack

# For each kind of argument but a value: the classes that may be given, and what an error calls them.
_ACCEPTED: Final[dict[str, tuple[Any, str]]] = {
    "buffer": (np.ndarray | Buffer | None, "a numpy array, a Buffer or None"),
    "image": (np.ndarray | Image, "a numpy array or an Image"),
    "local": (Local, "Local(size_in_bytes)"),
    "sampler": (Sampler, "a Sampler"),
}
# For a buffer of each number: the dtypes that hold it, the plainest first. A sign makes no difference to memory.
DTYPES: Final = {
    "i8": ("int8", "uint8", "bool", "bytes8"),
    "i16": ("int16", "uint16"),
    "i32": ("int32", "uint32"),
    "i64": ("int64", "uint64"),
    "half": ("float16",),
    "float": ("float32", "complex64"),
    "double": ("float64", "complex128"),
}


class _Loan(NamedTuple):
    array: Array
    memory: Memory
    is_written: bool
    is_doubtful: bool  # it is `const`, which a kernel may cast away


class Binding:
    """`bound` is for the driver. After the launch, `copy_back` updates the arrays that the kernel may have written."""

    def __init__(self, driver: Driver, kernel: Kernel, values: Sequence[object]) -> None:
        if len(values) != len(kernel.arguments):
            signature = ", ".join(map(_declaration, kernel.arguments))
            raise LaunchError(f"takes {len(kernel.arguments)} arguments ({signature}), not {len(values)}")
        self._driver = driver
        self._loans: list[_Loan] = []
        self.bound: list[Bound] = []
        for index, (argument, value) in enumerate(zip(kernel.arguments, values, strict=True)):
            try:
                self.bound.append(self._bind(argument, value))
            except LaunchError as failure:
                raise LaunchError(f"argument {index} ({_declaration(argument)}): {failure}") from None
        needed = kernel.local_memory + sum(value.size for value in self.bound if isinstance(value, Local))
        if needed > driver.local_memory:
            raise LaunchError(f"needs {needed} bytes of local memory, and the device has {driver.local_memory}")

    def copy_back(self) -> None:
        for array, memory, is_written, _ in self._loans:
            if is_written:
                array[...] = memory.read()
        written = [loan.memory for loan in self._loans if loan.is_written]
        doubtful = [loan for loan in self._loans if loan.is_doubtful and loan.memory not in written]
        for array, memory, _, _ in doubtful:
            if (contents := memory.read()).tobytes() != array.tobytes():
                if not array.flags.writeable:
                    raise LaunchError("wrote through a const pointer, and its array is read-only; give a copy")
                array[...] = contents

    def _bind(self, argument: Argument, value: Any) -> Bound:
        if argument.kind == "value":
            return pack(argument, value)
        if argument.kind not in _ACCEPTED:
            raise LaunchError(f"is a {argument.kind}, which spirvgen.runtime can't pass; launch it through pyopencl")
        classes, wanted = _ACCEPTED[argument.kind]
        if not isinstance(value, classes):
            raise LaunchError(f"takes {wanted}, not {describe(value)}")
        if argument.kind == "buffer" and value is not None:
            _check_elements(argument, value.dtype)
        if isinstance(value, Image) and value.type != argument.image_type:
            raise LaunchError(f"takes a {argument.image_type} image, not a {value.type} one")
        if isinstance(value, Memory) and value._driver is not self._driver:
            raise LaunchError(f"{value!r} belongs to another Device")
        bound: Bound = self._lend(argument, value) if isinstance(value, np.ndarray) else value
        return bound

    def _lend(self, argument: Argument, array: Array) -> Memory:
        is_written = argument.access != "read_only"
        if is_written and not array.flags.writeable:
            raise LaunchError("may be written, and the array is read-only; give a copy")
        memory: Memory | None = None
        for loan in self._loans:
            is_same = array.__array_interface__ == loan.array.__array_interface__
            if is_same and argument.kind == "buffer" and isinstance(loan.memory, Buffer):
                memory = loan.memory  # so that the kernel sees one piece of memory, as the host does
            elif (is_written or loan.is_written) and np.shares_memory(array, loan.array):
                raise LaunchError("overlaps an earlier argument, and one of them may be written; give a copy")
        if memory is None:
            type = str(argument.image_type)
            memory = (
                Buffer(self._driver, array) if argument.kind == "buffer" else Image(self._driver, array, type, False)
            )
        self._loans.append(_Loan(array, memory, is_written, argument.may_cast_away_const))
        return memory


def _check_elements(argument: Argument, dtype: np.dtype[Any]) -> None:
    """Structured dtypes pass for anything, as they are how numpy spells vectors."""
    dtypes = DTYPES.get(argument.scalar_type or "")
    if dtypes is None or dtype.name in dtypes or dtype.kind == "V":
        return
    # A deduced type may be a pun on raw words, but no kernel means to read floats of one width as another.
    if argument.source_type or (argument.scalar_type in FLOATS and dtype.kind in "fc"):
        wanted = f"u{dtypes[0]}" if argument.signed is False else dtypes[0]
        raise LaunchError(f"takes {wanted}, not {dtype}; convert the array with astype, or keep its bytes with view")


def _declaration(argument: Argument) -> str:
    type = argument.source_type or (argument.type if argument.kind == "value" else argument.kind)
    return f"{type} {argument.name}".rstrip()
