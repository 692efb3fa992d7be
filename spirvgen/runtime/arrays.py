"""The host's arrays, of any library, as numpy's."""

from __future__ import annotations

from contextlib import suppress
from types import SimpleNamespace
from typing import Any, Final

import numpy as np

from spirvgen.runtime.resources import Array, LaunchError
from spirvgen.runtime.values import describe

UNTYPED: Final = np.dtype("V1")  # of bytes that a kernel may take as any type


def host_array(value: Any) -> Array | None:
    """A view of whatever offers its memory on the host, by DLPack or the buffer protocol."""
    if isinstance(value, np.ndarray):
        return value
    if hasattr(value, "__dlpack__"):
        try:
            return _from_dlpack(value)
        except (BufferError, RuntimeError, TypeError, ValueError) as failure:
            raise LaunchError(f"numpy can't view this {type(value).__name__} through DLPack: {failure}") from None
    if isinstance(value, np.generic):
        return None
    try:
        view = memoryview(value)
        array = np.asarray(view)
    except (TypeError, ValueError):
        return None
    return array.view(UNTYPED) if view.format in ("B", "<c") else array


def _from_dlpack(value: Any) -> Array:
    """numpy makes all that comes by the first version of DLPack read-only, though that exports only writable memory."""
    array: Array = np.from_dlpack(value)
    if not array.flags.writeable:
        with suppress(BufferError):
            value.__dlpack__()
            interface = array.__array_interface__ | {"data": (array.ctypes.data, False)}
            return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))
    return array


def bytes_of(contiguous: Array) -> Array:
    return np.asarray(contiguous).reshape(-1).view(np.uint8)


def checked_dtype(given: Any) -> np.dtype[Any]:
    try:
        dtype: np.dtype[Any] = np.dtype(given)
    except (TypeError, ValueError):
        raise LaunchError(f"{describe(given)} is no dtype") from None
    if dtype.hasobject or not dtype.isnative or not dtype.itemsize or dtype.subdtype:
        raise LaunchError(f"a device can't hold an array of {dtype}")
    return dtype
