"""What a host needs to know to launch a module's kernels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from spirvgen.context import Context
from spirvgen.ir import values
from spirvgen.ir.types import CONSTANT, GLOBAL, LOCAL, PointerType, TargetType

_ADDRESS_SPACES: Final = {GLOBAL: "global", CONSTANT: "constant", LOCAL: "local"}


@dataclass(frozen=True)
class Argument:
    name: str  # empty if the IR gives none
    kind: str  # "value", "buffer", "local", "image", "sampler", or another handle such as "pipe"
    size: int  # in bytes, of the value, or of the pointer or handle
    alignment: int
    address_space: str | None  # of a pointer: "global", "constant" or "local"


@dataclass(frozen=True)
class Kernel:
    name: str
    arguments: tuple[Argument, ...]
    workgroup_size: tuple[int, ...] | None  # if the kernel fixes it


def reflect_kernels(context: Context) -> dict[str, Kernel]:
    return {
        function.name: Kernel(
            function.name,
            tuple(_reflect_argument(context, argument) for argument in function.arguments),
            next((mode[1:] for mode in function.modes if mode[0] == "LocalSize"), None),
        )
        for function in context.module.functions
        if function.is_kernel
    }


def _reflect_argument(context: Context, argument: values.Argument) -> Argument:
    type, layout = argument.attributes.get("byval", argument.type), context.native_layout
    kind, space, alignment = "value", None, layout.align(type)
    if "byval" in argument.attributes:
        alignment = int(argument.attributes.get("align", alignment))
    elif isinstance(type, PointerType):
        kind, space = "local" if type.space == LOCAL else "buffer", _ADDRESS_SPACES.get(type.space, "global")
    elif isinstance(type, TargetType):
        kind = type.name.removeprefix("spirv.").removeprefix("Signed").lower()
    return Argument(argument.name, kind, layout.size(type), alignment, space)
