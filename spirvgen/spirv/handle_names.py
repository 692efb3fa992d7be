"""The handle types that the names in older IR stand for, be they of structs, in metadata or mangled."""

from __future__ import annotations

import re
from typing import Final

from spirvgen.ir.types import FLOAT, HALF, I32, I64, VOID, TargetType, target_type

ACCESSES: Final = {"ro": 0, "wo": 1, "rw": 2, "read_only": 0, "write_only": 1, "read_write": 2}
KINDS: Final = "(?:Sampled)?Image|Sampler|(?:Device)?Event|Queue|ReserveId|Pipe"
_DIMENSIONS: Final = {"1": 0, "2": 1, "3": 2, "buffer": 5}
_IMAGE: Final = r"image([123])d_?(buffer)?_?(array)?_?(msaa)?_?(depth)?_?(ro|wo|rw)?"
_TEXEL_TYPES: Final = {"void": VOID, "float": FLOAT, "half": HALF, "int": I32, "uint": I32, "long": I64, "ulong": I64}


def opencl_image(name: str, access: int = 0) -> TargetType | None:
    """`image2d_array_ro` or `image2darray`. `access` is for a name that doesn't have it."""
    image = re.fullmatch(_IMAGE, name) if name.startswith("image") else None
    if image is None:
        return None
    count, buffer, array, msaa, depth, suffix = image.groups()
    numbers = _DIMENSIONS[buffer or count], bool(depth), bool(array), bool(msaa), 0, 0, ACCESSES.get(suffix, access)
    return target_type("spirv.Image", [VOID], [int(number) for number in numbers])


def spirv_handle(kind: str, operands: str) -> TargetType | None:
    """One of `KINDS`, with its operands joined by underscores: `void_1_0_0_0_0_0_0`."""
    words = list(filter(None, operands.split("_")))
    types = [_TEXEL_TYPES[word] for word in words if word in _TEXEL_TYPES]
    numbers = [int(word) for word in words if re.fullmatch("[0-9]{1,9}", word)]
    expected = (1, 7) if "Image" in kind else (0, int(kind == "Pipe"))
    return target_type(f"spirv.{kind}", types, numbers) if (len(types), len(numbers)) == expected else None
