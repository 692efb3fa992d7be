"""Describing a kernel's arguments."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, Final

from spirvgen.driver.interfaces import DYNAMIC_SHARED
from spirvgen.driver.job import Job
from spirvgen.ir import values
from spirvgen.ir.types import CONSTANT, GLOBAL, LOCAL, FloatType, PointerType, TargetType, Type, space_of
from spirvgen.reflection import Argument

_COLUMNS: Final = ("kernel_arg_type", "kernel_arg_base_type", "kernel_arg_type_qual")
_ADDRESS_SPACES: Final = {GLOBAL: "global", CONSTANT: "constant", LOCAL: "local"}
_ACCESS_QUALIFIERS: Final = ("read_only", "write_only", "read_write")  # in SPIR-V's order
_DIMENSIONS: Final = {0: "1d", 1: "2d", 2: "3d", 5: "1d_buffer"}
_INTEGERS: Final = {"char": "i8", "short": "i16", "int": "i32", "long": "i64"}
# A number in `kernel_arg_base_type`, where clang spells a vector in one of two ways.
_SOURCE_NUMBER: Final = (
    r"(u|unsigned )?(char|short|int|long|half|float|double)(?:(\d+)| __attribute__\(\(ext_vector_type\((\d+)\)\)\))?\*?"
)


class Arguments:
    """Kernels have many arguments alike, which share one record."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._known: dict[tuple[object, ...], Argument] = {}

    def of(self, kernel: values.Function) -> tuple[Argument, ...]:
        interface = self.job.shader.kernels.get(kernel)
        arguments = interface.arguments if interface else kernel.arguments  # a shader itself has none
        types, bases, qualifiers = [self._column(kernel, kind, len(arguments)) for kind in _COLUMNS]
        found = []
        for at, argument in enumerate(arguments):
            declared, texts = kernel.declared_types[at], (types[at], bases[at], qualifiers[at])
            place = interface.place_of(argument) if interface else ()
            key = (argument.name, argument.annotation, declared, texts, place, *argument.attributes.items())
            if key not in self._known:
                self._known[key] = self._describe(argument, declared, texts, place)
            found.append(self._known[key])
        return tuple(found)

    def _column(self, kernel: values.Function, kind: str, count: int) -> list[str]:
        metadata = self.job.module.metadata
        items = metadata.items(kernel.attachments.get(kind))
        return [item if isinstance(item, str) else "" for item in items] + [""] * count

    def _describe(
        self, argument: values.Argument, declared: Type, texts: tuple[str, str, str], place: tuple[tuple[str, int], ...]
    ) -> Argument:
        """The size is that of what `argument` has become, which is what a host passes; the type is the declared one."""
        source_type, base_type, qualifiers = texts
        size, alignment = argument.extent(self.job.module.native_layout)
        stated = _stated_number(base_type or source_type)
        details: dict[str, Any] = {"kind": "value"}
        if isinstance(declared, TargetType):
            details = _handle(declared) | dict(argument.attributes.get("texture", ()))
            details["measured_as"] = argument.attributes.get("measured_as")
        elif isinstance(declared, PointerType) and "byval" not in argument.attributes:
            details = _pointer(argument, qualifiers) | (stated if source_type else _accessed_floats(argument))
        elif declared.bits:
            details |= {"scalar_type": declared.scalar.text, "lanes": declared.lanes, "signed": stated.get("signed")}
        details |= dict(place, source_type=source_type or None, is_dynamic_shared=DYNAMIC_SHARED in argument.attributes)
        return Argument(argument.name, type=declared.text, size=size, alignment=alignment, **details)


def _pointer(argument: values.Argument, qualifiers: str) -> dict[str, Any]:
    space, attributes = space_of(argument.type), argument.attributes
    is_proven = space == CONSTANT or "readonly" in attributes or "readnone" in attributes
    is_read_only = is_proven or "const" in qualifiers
    return {
        "kind": "local" if space == LOCAL else "buffer",
        "address_space": _ADDRESS_SPACES.get(space, "global"),
        "access": "read_only" if is_read_only else "write_only" if "writeonly" in attributes else "read_write",
        "may_cast_away_const": is_read_only and not is_proven,
    }


@lru_cache(maxsize=256)
def _stated_number(source_type: str) -> dict[str, Any]:
    found = re.fullmatch(_SOURCE_NUMBER, source_type)
    if found is None:
        return {}
    signed = not found[1] if found[2] in _INTEGERS else None
    return {"scalar_type": _INTEGERS.get(found[2], found[2]), "lanes": int(found[3] or found[4] or 1), "signed": signed}


def _accessed_floats(argument: values.Argument) -> dict[str, Any]:
    """A deduced integer says nothing, as optimizers copy anything as integers."""
    pointee = argument.annotation.pointee if isinstance(argument.annotation, PointerType) else None
    return {"scalar_type": pointee.scalar.text} if pointee and isinstance(pointee.scalar, FloatType) else {}


def _handle(type: TargetType) -> dict[str, Any]:
    kind, numbers = type.name.removeprefix("spirv.").removeprefix("Signed").lower(), type.numbers
    details: dict[str, Any] = {"kind": kind}
    if (kind, len(numbers)) in (("image", 7), ("pipe", 1)):
        details["access"] = _ACCESS_QUALIFIERS[numbers[-1]]
    if kind == "image" and numbers[0] in _DIMENSIONS:
        dimension, depth, arrayed, multisampled = numbers[:4]
        suffixes = "_array" * bool(arrayed) + "_msaa" * bool(multisampled) + "_depth" * (depth == 1)
        details["image_type"] = _DIMENSIONS[dimension] + suffixes
    return details
