"""Images, samplers and other handles in IR with typed pointers, where each is a pointer to a named struct.

LLVM forgets what a pointer points at as it loads such IR, but not the address space. So each kind of handle is moved to
an address space of its own beforehand, which the reader takes for that handle's type.
"""

from __future__ import annotations

import re
from typing import Final

from spirvgen.ir.types import FLOAT, HALF, I32, I64, VOID, Type, target_type

_FIRST_SPACE: Final = 0x7F0000
_POINTER: Final = rb'(%"?((?:opencl|spirv)\.[\w.]+)"?)(?: addrspace\(\d+\))?\*'
# Not queues, device events or reservations: programs cast and compare those, so `dialects/handles.py` recovers them.
_OPENCL_NAMES: Final = {"sampler": "Sampler", "event": "Event", "pipe_ro": "Pipe._0", "pipe_wo": "Pipe._1"}
_SPIRV_NAMES: Final = r"spirv\.(Image|SampledImage|Sampler|Event|DeviceEvent|Queue|ReserveId|Pipe)((?:\._\w+)?)"
_TEXEL_TYPES: Final = {"void": VOID, "float": FLOAT, "half": HALF, "int": I32, "uint": I32, "long": I64, "ulong": I64}


class HandleSpaces:
    def __init__(self) -> None:
        self.types: dict[int, Type] = {}
        self._spaces: dict[Type, int] = {}

    def space_for(self, struct_name: str) -> int | None:
        """The address space for pointers to this struct, if they are handles."""
        type = _handle_type(re.sub(r"\.\d+$", "", struct_name))  # which LLVM adds to keep names apart
        if type is None:
            return None
        space = self._spaces.setdefault(type, _FIRST_SPACE + len(self._spaces))
        self.types[space] = type
        return space

    def mark(self, text: bytes) -> bytes:
        def moved(pointer: re.Match[bytes]) -> bytes:
            space = self.space_for(pointer[2].decode())
            return b"%s addrspace(%d)*" % (pointer[1], space) if space else pointer[0]

        return re.sub(_POINTER, moved, text) if b"opaque" in text else text


def _handle_type(name: str) -> Type | None:
    found = re.fullmatch(_SPIRV_NAMES, _spirv_name(name))
    if found is None:
        return None
    words = found[2].split("_")[1:]
    types = [_TEXEL_TYPES[word] for word in words if word in _TEXEL_TYPES]
    numbers = [int(word) for word in words if re.fullmatch(r"[0-9]{1,9}", word)]
    return target_type(f"spirv.{found[1]}", types, numbers) if len(types) + len(numbers) == len(words) else None


def _spirv_name(name: str) -> str:
    """`opencl.image2d_ro_t` as `spirv.Image._void_1_0_0_0_0_0_0`."""
    if image := re.fullmatch(r"opencl\.image([123])d(_buffer)?(_array)?(_msaa)?(_depth)?_(ro|wo|rw)_t", name):
        rank, is_buffer, is_array, is_multisampled, is_depth, access = image.groups()
        flags = "_".join(str(int(bool(flag))) for flag in (is_depth, is_array, is_multisampled))
        return f"spirv.Image._void_{5 if is_buffer else int(rank) - 1}_{flags}_0_0_{('ro', 'wo', 'rw').index(access)}"
    other = re.fullmatch(r"opencl\.(\w+)_t", name)
    return f"spirv.{_OPENCL_NAMES.get(other[1])}" if other else name
