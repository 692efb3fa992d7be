"""What a host needs to know to launch a module's kernels, as objects and as JSON.

Stored JSON must open in every later release. So a field is never renamed or given another meaning, and a new one has a
default that is true of the files from before it. `FORMAT` rises only when a reader that skips the new fields would
launch a kernel wrongly.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import zip_longest
from typing import Any, Final, TypeVar

from spirvgen.context import Context
from spirvgen.diagnostics import usage_error
from spirvgen.ir import values
from spirvgen.ir.layout import round_up
from spirvgen.ir.types import CONSTANT, GLOBAL, LOCAL, PUSH_CONSTANT, FloatType, PointerType, TargetType, Type, space_of
from spirvgen.shader_interface import KernelInterface
from spirvgen.spirv import grammar

FORMAT: Final = 1
ADDRESSING_MODES: Final = ("none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat")  # in SPIR-V's order
FILTERS: Final = ("nearest", "linear")  # likewise

_Record = TypeVar("_Record", "Argument", "ConstantSampler", "Kernel", "Globals", "Reflection")
_ADDRESS_SPACES: Final = {GLOBAL: "global", CONSTANT: "constant", LOCAL: "local"}
_ACCESS_QUALIFIERS: Final = ("read_only", "write_only", "read_write")  # in SPIR-V's order
_DIMENSIONS: Final = {0: "1d", 1: "2d", 2: "3d", 5: "1d_buffer"}
_INTEGERS: Final = {"char": "i8", "short": "i16", "int": "i32", "long": "i64"}
# A number in `kernel_arg_base_type`, where clang spells a vector in one of two ways.
_SOURCE_NUMBER: Final = (
    r"(u|unsigned )?(char|short|int|long|half|float|double)(?:(\d+)| __attribute__\(\(ext_vector_type\((\d+)\)\)\))?\*?"
)
_PIECE: Final = rb"[^\0]+(?:\0{1,15}[^\0]+)*"  # bytes with no long run of zeros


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
    # On Vulkan, each argument has one of these.
    offset: int | None = None  # in the kernel's block
    size_id: int | None = None  # the specialization constant for the bytes of a `local` argument
    binding: int | None = None  # of an image or a sampler, in set 0


@dataclass(frozen=True)
class ConstantSampler:
    """A sampler that a kernel defines. On Vulkan the host makes it."""

    binding: int
    addressing: str
    normalized: bool
    filter: str


@dataclass(frozen=True)
class Kernel:
    name: str
    arguments: tuple[Argument, ...]
    workgroup_size: tuple[int, ...] | None = None  # if the kernel fixes it
    subgroup_size: int | None = None  # likewise
    local_memory: int = 0  # bytes of the local variables that it reaches; `local` arguments add to them
    # The rest is for Vulkan.
    block_size: int = 0
    is_indirect: bool = False  # whether the push constants hold the address of the block, and not the block
    hidden_arguments: Mapping[str, int] = field(default_factory=dict, hash=False)  # their offsets in the block
    constant_samplers: tuple[ConstantSampler, ...] = ()
    sampled_images: tuple[tuple[int, int], ...] = ()  # the bindings of each image and sampler that are used together


@dataclass(frozen=True)
class Globals:
    """How the buffer for a Vulkan module's mutable variables starts."""

    size: int
    pieces: tuple[tuple[int, str], ...]  # an offset, and the bytes there in hexadecimal; all others are zero
    relocations: tuple[int, ...]  # the offsets of the 64-bit numbers that the buffer's own address is added to

    def contents(self, address: int) -> bytearray:
        """What a buffer at this device address must hold before the first launch."""
        image = bytearray(self.size)
        for offset, digits in self.pieces:
            image[offset : offset + len(digits) // 2] = bytes.fromhex(digits)
        for offset in self.relocations:
            pointer = address + int.from_bytes(image[offset : offset + 8], "little")
            image[offset : offset + 8] = (pointer % 2**64).to_bytes(8, "little")
        return image


@dataclass(frozen=True)
class Reflection:
    environment: str
    spirv_version: str
    pointer_bits: int
    capabilities: tuple[str, ...]
    extensions: tuple[str, ...]
    imports: tuple[str, ...]  # the functions and variables that another module must define
    kernels: Mapping[str, Kernel] = field(hash=False)
    # The rest is for Vulkan, and has Vulkan's names.
    features: tuple[str, ...] = ()  # to enable on the device
    properties: tuple[str, ...] = ()  # that the device must report
    device_extensions: tuple[str, ...] = ()
    globals: Globals | None = None
    renumbered_ids: tuple[tuple[int, int], ...] = ()  # a specialization id in the input, and in the module

    def to_json(self) -> str:
        stored = {"format": FORMAT, **vars(self), "kernels": list(self.kernels.values())}
        return json.dumps(stored, indent=2, default=asdict) + "\n"

    @staticmethod
    def from_json(text: str | bytes) -> Reflection:
        """Read what `to_json` wrote, in this release or an earlier one."""
        try:
            stored = json.loads(text)
            if stored["format"] > FORMAT:
                message = f"the reflection has format {stored['format']}, and this spirvgen reads up to {FORMAT}"
                raise usage_error(message, "upgrade spirvgen")
            kernels = {kernel.name: kernel for kernel in map(_restore_kernel, stored["kernels"])}
            globals = _restore(Globals, stored["globals"]) if stored.get("globals") else None
            return _restore(Reflection, stored, kernels=kernels, globals=globals)
        except (ValueError, TypeError, KeyError, RecursionError) as cause:
            reason = f"{cause} is missing" if isinstance(cause, KeyError) else cause
            raise usage_error(f"this is not the JSON of a reflection: {reason}") from None


def _restore_kernel(stored: dict[str, Any]) -> Kernel:
    arguments = tuple(_restore(Argument, one) for one in stored["arguments"])
    samplers = tuple(_restore(ConstantSampler, one) for one in stored.get("constant_samplers", ()))
    return _restore(Kernel, stored, arguments=arguments, constant_samplers=samplers)


def _restore(record: type[_Record], stored: dict[str, Any], **restored: Any) -> _Record:
    """Keys that only a later release knows are skipped."""
    known = {one.name: _frozen(stored[one.name]) for one in fields(record) if one.name in stored}
    return record(**known | restored)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def reflect(context: Context) -> Reflection:
    """Describe the module that `context` has encoded."""
    module, declared = context.module, context.requirements.declared
    imports: list[values.Global] = [function for function in module.functions if not function.blocks]
    imports += [one for one in module.variables if one.initializer is None and not _is_from_driver(one)]
    functions = {function.id: function for function in module.functions}
    variables = {variable.id: variable for variable in module.variables}
    reflection = Reflection(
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
    return _with_vulkan_needs(context, reflection) if context.is_shader else reflection


def _with_vulkan_needs(context: Context, reflection: Reflection) -> Reflection:
    from spirvgen.vulkan import needs  # most compiles are for OpenCL

    shader, features = context.shader, needs.features(context)
    pieces = tuple((found.start(), found[0].hex()) for found in re.finditer(_PIECE, shader.globals))
    return replace(
        reflection,
        features=tuple(sorted(features)),
        properties=tuple(sorted(needs.properties(context))),
        device_extensions=tuple(sorted(needs.extensions(context, features))),
        globals=Globals(len(shader.globals), pieces, tuple(shader.relocations)) if shader.globals else None,
        renumbered_ids=tuple(shader.renumbered.items()),
    )


def _is_from_driver(variable: values.Variable) -> bool:
    return space_of(variable.type) == PUSH_CONSTANT or any(
        decoration[0] == "BuiltIn" for decoration in variable.decorations
    )


def _reflect_kernel(context: Context, kernel: values.Function, reached: list[values.Variable]) -> Kernel:
    metadata, interface = context.module.metadata, context.shader.kernels.get(kernel)
    signature = interface or kernel  # a shader itself has no arguments
    kinds = ("kernel_arg_type", "kernel_arg_base_type", "kernel_arg_type_qual")
    columns = [metadata.items(metadata.attached(kernel.source, kind))[: len(signature.arguments)] for kind in kinds]
    arguments = tuple(
        _reflect_argument(context, argument, declared, *(text if isinstance(text, str) else "" for text in texts))
        for argument, declared, *texts in zip_longest(signature.arguments, kernel.declared_types, *columns)
    )
    modes = {mode[0]: mode[1:] for mode in signature.modes}
    reflected = Kernel(kernel.name, arguments, modes.get("LocalSize"), modes.get("SubgroupSize", [None])[0])
    if interface:
        return _with_interface(reflected, interface, kernel)
    return replace(reflected, local_memory=_local_memory(context, reached))


def _local_memory(context: Context, variables: list[values.Variable]) -> int:
    end = 0
    for variable in variables:
        if space_of(variable.type) == LOCAL:
            end = round_up(end, variable.align or 1) + context.native_layout.size(variable.value_type)
    return end


def _with_interface(kernel: Kernel, interface: KernelInterface, shader: values.Function) -> Kernel:
    offsets, size_ids, bindings = interface.offsets, interface.size_ids, interface.bindings
    arguments = tuple(
        replace(reflected, offset=offsets.get(one), size_id=size_ids.get(one), binding=bindings.get(one))
        for reflected, one in zip(kernel.arguments, interface.arguments, strict=True)
    )
    samplers = tuple(
        ConstantSampler(binding, ADDRESSING_MODES[addressing], bool(normalized), FILTERS[filter])
        for binding, (addressing, normalized, filter) in interface.samplers.items()
    )
    sampled = (one.operands for one in shader.instructions() if one.op == "spirv.SampledImage")
    return replace(
        kernel,
        arguments=arguments,
        local_memory=interface.local_memory,
        block_size=interface.block_size,
        is_indirect=interface.is_indirect,
        hidden_arguments=dict(interface.hidden),
        constant_samplers=samplers,
        sampled_images=tuple(sorted({(_binding(image), _binding(sampler)) for image, sampler in sampled})),
    )


def _binding(loaded: values.Value) -> int:
    assert isinstance(loaded, values.Instruction)
    return next(int(decoration[1]) for decoration in loaded.operands[0].decorations if decoration[0] == "Binding")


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
