"""Filling in a `Reflection`."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import zip_longest
from typing import Any, Final

from spirvgen.context import Context
from spirvgen.ir import values
from spirvgen.ir.layout import round_up
from spirvgen.ir.types import CONSTANT, GLOBAL, LOCAL, PUSH_CONSTANT, FloatType, PointerType, TargetType, Type, space_of
from spirvgen.reflection import ADDRESSING_MODES, FILTERS, Argument, ConstantSampler, Globals, Kernel, Reflection
from spirvgen.shader_interface import KernelInterface
from spirvgen.spirv import grammar

_ADDRESS_SPACES: Final = {GLOBAL: "global", CONSTANT: "constant", LOCAL: "local"}
_ACCESS_QUALIFIERS: Final = ("read_only", "write_only", "read_write")  # in SPIR-V's order
_DIMENSIONS: Final = {0: "1d", 1: "2d", 2: "3d", 5: "1d_buffer"}
_INTEGERS: Final = {"char": "i8", "short": "i16", "int": "i32", "long": "i64"}
# A number in `kernel_arg_base_type`, where clang spells a vector in one of two ways.
_SOURCE_NUMBER: Final = (
    r"(u|unsigned )?(char|short|int|long|half|float|double)(?:(\d+)| __attribute__\(\(ext_vector_type\((\d+)\)\)\))?\*?"
)
_PIECE: Final = rb"[^\0]+(?:\0{1,15}[^\0]+)*"  # bytes with no long run of zeros


def reflect(context: Context) -> None:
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
    context.reflection = _with_vulkan_needs(context, reflection) if context.is_shader else reflection


def _with_vulkan_needs(context: Context, reflection: Reflection) -> Reflection:
    from spirvgen.describe import vulkan_needs as needs  # most compiles are for OpenCL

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
