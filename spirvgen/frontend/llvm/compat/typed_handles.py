"""Images, samplers and other handles in IR with typed pointers, where each is a pointer to a named struct.

LLVM forgets what a pointer points at as it loads such IR, but not the address space. So each kind of handle is moved to
an address space of its own beforehand, which the reader takes for that handle's type.
"""

from __future__ import annotations

import re
from typing import Final

from spirvgen.ir.types import Type
from spirvgen.spirv.handle_names import KINDS, opencl_image, spirv_handle

_FIRST_SPACE: Final = 0x7F0000
_POINTER: Final = rb'(%"?((?:opencl|spirv)\.[\w.]+)"?)(?: addrspace\(\d+\))?\*'
# Not queues, device events or reservations: programs cast and compare those, so `dialects/handles.py` recovers them.
_OPENCL_NAMES: Final = {
    "sampler": ("Sampler", ""),
    "event": ("Event", ""),
    "pipe_ro": ("Pipe", "0"),
    "pipe_wo": ("Pipe", "1"),
}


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
    if found := re.fullmatch(rf"spirv\.({KINDS})(?:\.(_\w+))?", name):
        return spirv_handle(found[1], found[2] or "")
    stem = name.removeprefix("opencl.").removesuffix("_t")
    if stem in _OPENCL_NAMES:
        return spirv_handle(*_OPENCL_NAMES[stem])
    return opencl_image(stem) if stem.endswith(("_ro", "_wo", "_rw")) else None  # else only metadata has the access
