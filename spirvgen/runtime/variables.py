"""Finding a module's variable by name, and checking what is read from it or written to it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from spirvgen.reflection import Argument, Variable
from spirvgen.runtime.arguments import DTYPES
from spirvgen.runtime.resources import Array, LaunchError
from spirvgen.runtime.values import describe, pack


def find_variable(variables: Mapping[str, Variable], name: str) -> Variable:
    """By its symbol, its name in C++, or an end of that name that no other has."""
    if name in variables:
        return variables[name]
    found = [one for one in variables.values() if one.source_name == name]
    found = found or [one for one in variables.values() if one.source_name.endswith(f"::{name}")]
    if len(found) > 1:
        raise LaunchError(f"several variables are called {name!r}; give one of {', '.join(one.name for one in found)}")
    if not found:
        known = ", ".join(one.source_name for one in variables.values()) or "none"
        raise LaunchError(f"the module has no variable {name!r} that the host can reach; it has {known}")
    return found[0]


def array_for(variable: Variable, dtype: Any) -> Array:
    """An array to read all of it into."""
    natural = np.dtype(DTYPES.get(variable.scalar_type or "", ["uint8"])[0])
    try:
        dtype = natural if dtype is None else np.dtype(dtype)
    except (TypeError, ValueError):
        raise LaunchError(f"{dtype!r} is no dtype") from None
    _check_dtype(variable, dtype)
    if variable.size % dtype.itemsize:
        raise LaunchError(f"has {variable.size} bytes, and an item of {dtype} has {dtype.itemsize}")
    contents = np.empty(variable.size // dtype.itemsize, dtype)
    keeps_shape = variable.shape is not None and math.prod(variable.shape) == contents.size
    return contents.reshape(variable.shape) if keeps_shape else contents


def bytes_for(variable: Variable, contents: Any, offset: int | None) -> Array:
    """What to write. Without an offset it must fill the variable."""
    data = np.frombuffer(_as_bytes(variable, contents), np.uint8)
    if offset is None and data.size != variable.size:
        raise LaunchError(f"has {variable.size} bytes, not {data.size}; to write a part of it, give an offset")
    if offset is not None and not (isinstance(offset, Integral) and 0 <= int(offset) <= variable.size - data.size):
        raise LaunchError(f"has {variable.size} bytes, so {data.size} don't fit at the offset {offset!r}")
    return data


def _as_bytes(variable: Variable, contents: Any) -> bytes:
    """Numbers go by their value, as those of an argument do. Arrays, structs and bytes go as they are."""
    if isinstance(contents, np.ndarray | np.void):
        _check_dtype(variable, contents.dtype)
        return contents.tobytes()
    if variable.scalar_type in DTYPES and isinstance(contents, int | float | list | tuple | np.number | np.bool_):
        size = np.dtype(DTYPES[variable.scalar_type][0]).itemsize
        item = Argument("", "value", variable.scalar_type, size, size, scalar_type=variable.scalar_type, lanes=1)
        return b"".join(pack(item, number) for number in np.array(contents, object).flat)
    try:
        return memoryview(contents).tobytes()
    except (TypeError, ValueError):
        raise LaunchError(f"takes a numpy array, a ctypes structure or bytes; not {describe(contents)}") from None


def _check_dtype(variable: Variable, dtype: np.dtype[Any]) -> None:
    if dtype.hasobject or not dtype.isnative or not dtype.itemsize:
        raise LaunchError(f"can't hold an array of {dtype}")
    dtypes = DTYPES.get(variable.scalar_type or "")
    if dtypes and dtype.name not in dtypes and dtype.kind != "V" and dtype != np.uint8:
        raise LaunchError(f"holds {dtypes[0]}, not {dtype}; convert the array with astype, or give its bytes as uint8")
