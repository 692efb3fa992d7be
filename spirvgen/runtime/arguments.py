"""Checking the arguments of a kernel against reflection, once for each signature."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import partial
from operator import call
from typing import Any, Final

import numpy as np

from spirvgen.reflection import Argument, Kernel
from spirvgen.runtime.arrays import host_array
from spirvgen.runtime.backend import Span
from spirvgen.runtime.loans import Loans, Strided
from spirvgen.runtime.memory import Buffer, Image, Pointer, adopted
from spirvgen.runtime.queue import Queue
from spirvgen.runtime.resources import LaunchError, Local, Sampler, about, image_format
from spirvgen.runtime.textures import with_texture_parts
from spirvgen.runtime.values import FLOATS, describe, pack, quick_packer

# For each kind of argument but a value: the classes that may be given, and what an error calls them.
_ACCEPTED: Final[dict[str, tuple[Any, str]]] = {
    "buffer": (np.ndarray | Strided | Buffer | Pointer | None, "a numpy array, a Buffer or None"),
    "image": (np.ndarray | Image, "a numpy array or an Image"),
    "local": (Local, "Local(size_in_bytes)"),
    "sampler": (Sampler, "a Sampler"),
}
_TEXELS: Final[dict[str | None, str]] = {"float": "float32", "sint": "int32", "uint": "uint32"}
_MOST_SIGNATURES: Final = 256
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


class Binder:
    """Turns what a caller gives for one kernel into what a `Dispatch` takes."""

    def __init__(self, queue: Queue, kernel: Kernel) -> None:
        self._queue, self._arguments = queue, kernel.arguments
        self._declared = [argument for argument in kernel.arguments if argument.texture is None]
        self._has_textures = len(self._declared) < len(kernel.arguments)
        self._has_stand_ins = any(one.measured_as for one in kernel.arguments)  # so any Image may become a loan
        # For the classes of arguments that have passed and need no loan, a function that converts each.
        self._signatures: dict[tuple[type, ...], list[Callable[[Any], Any]]] = {}

    def bind(self, values: Sequence[object]) -> tuple[list[Any], Loans | None]:
        """Where there are loans, they have yet to fill in their arguments."""
        if len(values) != len(self._declared):
            declared = ", ".join(map(_declaration, self._declared))
            raise LaunchError(f"takes {len(self._declared)} arguments ({declared}), not {len(values)}")
        if self._has_textures:
            values = with_texture_parts(self._queue, self._arguments, values)
        signature = tuple(map(type, values))
        if converters := self._signatures.get(signature):
            try:
                return list(map(call, converters, values)), None
            except (struct.error, OverflowError, LaunchError):
                pass  # it is unusual or wrong, and the full check will say which
        bound, loans = self._check(values)
        if not loans and not self._has_stand_ins and len(self._signatures) < _MOST_SIGNATURES:
            self._signatures[signature] = list(map(partial(_converter, self._queue), self._arguments, signature))
        return bound, loans

    def _check(self, values: Sequence[object]) -> tuple[list[Any], Loans | None]:
        bound, loans = [], None
        for index, (argument, value) in enumerate(zip(self._arguments, values, strict=True)):
            with about(f"argument {index} ({_declaration(argument)})"):
                bound.append(_convert(self._queue, argument, value))
                if isinstance(bound[-1], np.ndarray | Strided):
                    loans = loans or Loans(self._queue)
                    loans.add(index, argument, bound[-1])
        return bound, loans


def _converter(queue: Queue, argument: Argument, given: type) -> Callable[[Any], Any]:
    if argument.kind == "value" and (packer := quick_packer(argument, given)):
        return packer
    if given not in (Buffer, Pointer):
        return partial(_convert, queue, argument)
    passed: set[np.dtype[Any]] = set()

    def convert(value: Buffer | Pointer) -> Span:
        if value._queue is not queue or value.dtype not in passed:
            _convert(queue, argument, value)
            passed.add(value.dtype)
        return value._span

    return convert


def _convert(queue: Queue, argument: Argument, given: Any) -> Any:
    if argument.kind == "value":
        if isinstance(given, np.ndarray):
            queue.finish_writes_to(given)
        return pack(argument, given)
    if argument.kind not in _ACCEPTED:
        raise LaunchError(f"is a {argument.kind}, which spirvgen.runtime can't pass; launch it through pyopencl")
    (classes, wanted), value = _ACCEPTED[argument.kind], given
    if not isinstance(value, classes):
        value = adopted(queue, given) or host_array(given) if argument.kind in ("buffer", "image") else None
        if value is None or not isinstance(value, classes):
            raise LaunchError(f"takes {wanted}, not {describe(given)}")
    if argument.kind == "buffer" and value is not None:
        _check_elements(argument, value.dtype)
    if isinstance(value, Image) and value.type != argument.image_type:
        raise LaunchError(f"takes a {argument.image_type} image, not a {value.type} one")
    if isinstance(value, Buffer | Pointer | Image) and value._queue is not queue:
        raise LaunchError(f"{value!r} belongs to another Device")
    if argument.measured_as:
        return _stand_in(argument, value)
    return value._span if isinstance(value, Buffer | Pointer) else value


def _stand_in(argument: Argument, image: Any) -> Any:
    """A shader declares what an image holds even if it asks only the size, and the driver holds us to that."""
    holds_floats = not image.holds_integers if isinstance(image, Image) else image.dtype.kind == "f"
    if holds_floats and argument.measured_as == "float":
        return image
    extent = image_format(np.broadcast_to(np.float32(0), image.shape), argument.image_type or "", False).extent
    return np.zeros((*extent[::-1], 4 if argument.access == "write_only" else 1), _TEXELS[argument.measured_as])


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
