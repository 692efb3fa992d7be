"""What a host needs to know to launch a module's kernels, as objects and as JSON.

Stored JSON must open in every later release. So a field is never renamed or given another meaning, and a new one has a
default that is true of the files from before it. `FORMAT` rises only when a reader that skips the new fields would
launch a kernel wrongly.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from itertools import zip_longest
from typing import Any, Final, TypeVar

from spirvgen.context import Context
from spirvgen.diagnostics import usage_error
from spirvgen.ir import values
from spirvgen.ir.layout import round_up
from spirvgen.ir.types import CONSTANT, GLOBAL, LOCAL, FloatType, PointerType, TargetType, Type, space_of
from spirvgen.spirv import grammar

FORMAT: Final = 1

_Record = TypeVar("_Record", "Argument", "Kernel", "Reflection")
_ADDRESS_SPACES: Final = {GLOBAL: "global", CONSTANT: "constant", LOCAL: "local"}
_ACCESS_QUALIFIERS: Final = ("read_only", "write_only", "read_write")  # in SPIR-V's order
_DIMENSIONS: Final = {0: "1d", 1: "2d", 2: "3d", 5: "1d_buffer"}
_INTEGERS: Final = {"char": "i8", "short": "i16", "int": "i32", "long": "i64"}
# A number in `kernel_arg_base_type`, where clang spells a vector in one of two ways.
_SOURCE_NUMBER: Final = (
    r"(u|unsigned )?(char|short|int|long|half|float|double)(?:(\d+)| __attribute__\(\(ext_vector_type\((\d+)\)\)\))?\*?"
)


@dataclass(frozen=True)
class Argument:
    """One argument of a kernel. A field is None where it doesn't apply, or where the IR doesn't say."""

    name: str  # empty if the IR gives none
    kind: str  # "value", "buffer", "local", "image", "sampler", or another handle such as "pipe"
    type: str  # as the IR spells it; of a `byval` pointer, what it points at
    size: int  # in bytes, of the value, or of the pointer or handle
    alignment: int
    address_space: str | None = None  # of a pointer: "global", "constant" or "local"
    access: str | None = None  # of memory, an image or a pipe: "read_only", "write_only" or "read_write"
    source_type: str | None = None  # as the kernel's metadata spells it: "float4*"
    scalar_type: str | None = None  # of the numbers in a value or behind a pointer: "i32", "float"
    lanes: int | None = None  # how many of those make a vector, or 1
    signed: bool | None = None
    image_type: str | None = None  # "2d", "2d_array_depth": the middle of its name in OpenCL C


@dataclass(frozen=True)
class Kernel:
    name: str
    arguments: tuple[Argument, ...]
    workgroup_size: tuple[int, ...] | None = None  # if the kernel fixes it
    subgroup_size: int | None = None  # likewise
    local_memory: int = 0  # bytes of the local variables that it reaches; `local` arguments add to them


@dataclass(frozen=True)
class Reflection:
    environment: str
    spirv_version: str
    pointer_bits: int
    capabilities: tuple[str, ...]
    extensions: tuple[str, ...]
    imports: tuple[str, ...]  # the functions and variables that another module must define
    kernels: Mapping[str, Kernel] = field(hash=False)

    def to_json(self) -> str:
        kernels = [asdict(kernel) for kernel in self.kernels.values()]
        return json.dumps({"format": FORMAT, **vars(self), "kernels": kernels}, indent=2) + "\n"

    @staticmethod
    def from_json(text: str | bytes) -> Reflection:
        """Read what `to_json` wrote, in this release or an earlier one."""
        try:
            stored = json.loads(text)
            if stored["format"] > FORMAT:
                message = f"the reflection has format {stored['format']}, and this spirvgen reads up to {FORMAT}"
                raise usage_error(message, "upgrade spirvgen")
            kernels = [
                _restore(Kernel, one, arguments=tuple(_restore(Argument, each) for each in one["arguments"]))
                for one in stored["kernels"]
            ]
            return _restore(Reflection, stored, kernels={kernel.name: kernel for kernel in kernels})
        except (ValueError, TypeError, KeyError, RecursionError) as cause:
            reason = f"{cause} is missing" if isinstance(cause, KeyError) else cause
            raise usage_error(f"this is not the JSON of a reflection: {reason}") from None


def _restore(record: type[_Record], stored: dict[str, Any], **restored: Any) -> _Record:
    """Keys that only a later release knows are skipped."""
    known = {one.name: stored[one.name] for one in fields(record) if one.name in stored}
    frozen: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in known.items()}
    return record(**frozen | restored)


def reflect(context: Context) -> Reflection:
    """Describe the module that `context` has encoded."""
    module, declared = context.module, context.requirements.declared
    imports: list[values.Global] = [function for function in module.functions if not function.blocks]
    imports += [one for one in module.variables if one.initializer is None and not _is_builtin(one)]
    functions = {function.id: function for function in module.functions}
    variables = {variable.id: variable for variable in module.variables}
    return Reflection(
        context.target.environment,
        grammar.version_text(declared.version),
        context.size_type.bits,
        tuple(capability.name for capability in declared.capabilities),
        tuple(declared.extensions),
        tuple(sorted(symbol.name for symbol in imports)),
        {
            name: _reflect_kernel(context, functions[id], [variables[one] for one in reached])
            for id, name, _, reached in context.sections.kernels
        },
    )


def _is_builtin(variable: values.Variable) -> bool:
    return any(decoration[0] == "BuiltIn" for decoration in variable.decorations)


def _reflect_kernel(context: Context, kernel: values.Function, reached: list[values.Variable]) -> Kernel:
    metadata, local_memory = context.module.metadata, 0
    if interface := context.shader.kernels.get(kernel):
        kernel.arguments, kernel.modes, local_memory, reached = (
            interface.arguments,
            interface.modes,
            interface.local_memory,
            [],
        )
    for variable in reached:
        if space_of(variable.type) == LOCAL:
            local_memory = round_up(local_memory, variable.align or 1) + context.native_layout.size(variable.value_type)
    kinds = ("kernel_arg_type", "kernel_arg_base_type", "kernel_arg_type_qual")
    columns = [metadata.items(metadata.attached(kernel.source, kind))[: len(kernel.arguments)] for kind in kinds]
    arguments = tuple(
        _reflect_argument(context, argument, declared, *(text if isinstance(text, str) else "" for text in texts))
        for argument, declared, *texts in zip_longest(kernel.arguments, kernel.declared_types, *columns)
    )
    modes = {mode[0]: mode[1:] for mode in kernel.modes}
    return Kernel(kernel.name, arguments, modes.get("LocalSize"), modes.get("SubgroupSize", [None])[0], local_memory)


def _reflect_argument(
    context: Context, argument: values.Argument, declared: Type, source_type: str, base_type: str, qualifiers: str
) -> Argument:
    """The size is that of what `argument` has become, which is what a host passes; the type is the `declared` one."""
    attributes, layout = argument.attributes, context.native_layout
    passed = attributes.get("byval", argument.type)
    alignment = int(attributes.get("align", layout.align(passed))) if "byval" in attributes else layout.align(passed)
    stated = _stated_number(base_type or source_type)
    details: dict[str, Any] = {"kind": "value"}
    if isinstance(declared, TargetType):
        details = _handle(declared)
    elif isinstance(declared, PointerType) and "byval" not in attributes:
        details = _pointer(argument, qualifiers) | (stated if source_type else _accessed_floats(argument))
    elif declared.bits:
        details |= {"scalar_type": declared.scalar.text, "lanes": declared.lanes, "signed": stated.get("signed")}
    size = layout.size(passed)
    return Argument(
        argument.name, type=declared.text, size=size, alignment=alignment, source_type=source_type or None, **details
    )


def _pointer(argument: values.Argument, qualifiers: str) -> dict[str, Any]:
    space, attributes = space_of(argument.type), argument.attributes
    is_read_only = space == CONSTANT or "readonly" in attributes or "readnone" in attributes or "const" in qualifiers
    return {
        "kind": "local" if space == LOCAL else "buffer",
        "address_space": _ADDRESS_SPACES.get(space, "global"),
        "access": "read_only" if is_read_only else "write_only" if "writeonly" in attributes else "read_write",
    }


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
