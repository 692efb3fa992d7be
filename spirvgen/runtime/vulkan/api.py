"""Calling Vulkan through ctypes: the loader, structures, and handles that destroy themselves."""

from __future__ import annotations

import ctypes
import os
import re
import sys
import weakref
from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar, Final

from spirvgen.runtime.resources import LaunchError

u32 = ctypes.c_uint32
u64 = ctypes.c_uint64

# In the order to try them. macOS searches neither Homebrew's folder nor the SDK's, and MoltenVK can stand alone.
_MAC_FOLDERS: Final = ("", "$VULKAN_SDK/lib/", "/opt/homebrew/lib/", "/usr/local/lib/", "/opt/local/lib/")
_LOADERS: Final = {
    "win32": ["vulkan-1.dll"],
    "darwin": [folder + name for name in ("libvulkan.1.dylib", "libMoltenVK.dylib") for folder in _MAC_FOLDERS],
}
_OTHER_LOADERS: Final = ("libvulkan.so.1", "libvulkan.so")  # the second is Android's
_TYPES: Final[dict[str, Any]] = {"": u32, "u64": u64, "float": ctypes.c_float, "char": ctypes.c_char}
_POINTER: Final = re.compile(r"pp?[A-Z]")
_VOID_FUNCTIONS: Final = ("vkCmd", "vkDestroy", "vkFree", "vkGet", "vkUpdate")  # of those that we call
_RESULTS: Final[dict[str, Any]] = {  # the exceptions
    "vkGetBufferDeviceAddress": u64,
    "vkGetInstanceProcAddr": u64,
    "vkGetPipelineCacheData": ctypes.c_int,
    "vkGetQueryPoolResults": ctypes.c_int,
}
_FAILURES: Final = {
    -1: "OUT_OF_HOST_MEMORY",
    -2: "OUT_OF_DEVICE_MEMORY",
    -3: "INITIALIZATION_FAILED",
    -4: "DEVICE_LOST",
    -5: "MEMORY_MAP_FAILED",
    -6: "LAYER_NOT_PRESENT",
    -7: "EXTENSION_NOT_PRESENT",
    -8: "FEATURE_NOT_PRESENT",
    -9: "INCOMPATIBLE_DRIVER",
    -10: "TOO_MANY_OBJECTS",
    -11: "FORMAT_NOT_SUPPORTED",
    -13: "UNKNOWN",
}


class Structure(ctypes.Structure):
    """A pointer member is given the ctypes object to point at, which then lives as long as the structure."""

    tag: ClassVar[int | None]

    def __init__(self, **members: Any) -> None:
        self._kept = members
        for name, value in members.items():
            if not hasattr(self, name):
                raise TypeError(f"{type(self).__name__} has no member {name}")
            setattr(self, name, ctypes.addressof(value) if _POINTER.match(name) and value is not None else value)
        if self.tag is not None:
            self.sType = self.tag


def structure(name: str, tag: int | None, members: str) -> Any:
    """Declare a structure. One with a `tag` begins with `sType` and `pNext`.

    A member is `name`, `name:type` or either with `*count`. It is a pointer if Vulkan's name for it says so, and has 32
    bits unless a type is given. Members that we have no use for are called `_`.
    """
    fields: list[tuple[str, Any]] = []
    for member in ["sType", "pNext"] * (tag is not None) + members.split():
        member, _, count = member.partition("*")
        member, _, type_name = member.partition(":")
        scalar = ctypes.c_void_p if _POINTER.match(member) else _TYPES[type_name]
        fields.append((f"_{len(fields)}" if member == "_" else member, scalar * int(count) if count else scalar))
    _TYPES[name] = type(name, (Structure,), {"_fields_": fields, "tag": tag})
    return _TYPES[name]


def array(items: Sequence[Any]) -> Any:
    """The ctypes objects side by side, or a null pointer if there are none."""
    if not items:
        return None
    made = (type(items[0]) * len(items))(*items)
    made.kept = items  # with what they point at
    return made


def text(string: str) -> Any:
    return ctypes.create_string_buffer(string.encode(errors="surrogateescape"))


@cache
def loader() -> Any:
    failures = []
    for name in map(os.path.expandvars, _LOADERS.get(sys.platform, _OTHER_LOADERS)):
        try:
            if "$" not in name:
                return ctypes.CDLL(name)
        except OSError as failure:
            failures.append(failure)
    raise LaunchError(f"Vulkan needs its loader ({failures[0]}): install the system's, or on macOS MoltenVK")


@cache
def function(name: str) -> Any:
    """The bare function, for where `call` costs too much. Give its result to `check`."""
    try:
        found = loader()[name]
    except AttributeError:
        raise LaunchError(f"Vulkan's loader has no {name}: install a newer one") from None
    found.restype = _RESULTS.get(name, None if name.startswith(_VOID_FUNCTIONS) else ctypes.c_int)
    return found


def check(name: str, result: Any) -> Any:
    if result is not None and result < 0:
        raise LaunchError(f"the driver failed in {name}: VK_ERROR_{_FAILURES.get(result, result)}")
    return result


def call(name: str, *arguments: Any) -> Any:
    """Structures go by reference. A plain integer has 32 bits."""
    return check(name, function(name)(*[ctypes.byref(one) if isinstance(one, Structure) else one for one in arguments]))


def fetch(type: Any, name: str, *arguments: Any) -> Any:
    """Call a function whose last parameter points at its result."""
    result = type()
    call(name, *arguments, ctypes.byref(result))
    return result


def fetch_all(type: Any, name: str, *arguments: Any) -> list[Any]:
    """Call a function whose last two parameters are a count and an array to fill."""
    count = u32()
    call(name, *arguments, ctypes.byref(count), None)
    results = (type * count.value)()
    call(name, *arguments, ctypes.byref(count), results)
    return list(results)[: count.value]


class Handle:
    """An object of Vulkan's. It is destroyed with its last reference, and before its `parents` and what it `uses`."""

    def __init__(self, handle: u64, destroy: str, *parents: Handle, uses: object = None) -> None:
        self.value = handle.value
        self._as_parameter_ = self.raw = handle
        # Nothing is destroyed at exit, where another thread may still be in the driver.
        weakref.finalize(self, _destroy, destroy, (*parents, handle), uses).atexit = False


def _destroy(function: str, arguments: tuple[Any, ...], used: object) -> None:
    call(function, *arguments, None)


def create(device: Handle, info: Structure, uses: object = None) -> Handle:
    """The object that a `...CreateInfo` describes."""
    kind = type(info).__name__.removesuffix("CreateInfo")
    return Handle(fetch(u64, f"vkCreate{kind}", device, info, None), f"vkDestroy{kind}", device, uses=uses)
