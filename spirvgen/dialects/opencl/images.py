"""Images and samplers."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.dialects.call import Call, enumerant
from spirvgen.ir.constants import float_constant, i32, known_bits, zero
from spirvgen.ir.types import FLOAT, I32, TargetType, VectorType, target_type, vector_type
from spirvgen.ir.values import Expression, Value
from spirvgen.spirv import grammar

_DIMENSIONS: Final = {"1D": 1, "2D": 2, "3D": 3, "Buffer": 1}


def _image_type(call: Call) -> TargetType:
    """Its numbers are the operands of OpTypeImage: dimension, depth, arrayed, multisampled, sampled, format, access."""
    type = call.arguments[0].type
    assert isinstance(type, TargetType)
    return type


def sampler(call: Call) -> Value:
    """Bit 0 of a sampler_t says whether coordinates are normalized, bits 1 to 3 the addressing, 4 and 5 the filter."""
    state = known_bits(call.arguments[0])
    if state is None:
        raise unsupported("a sampler whose state is not a constant")
    operands = [i32(state >> 1 & 7), i32(state & 1), i32(state >> 5 & 1)]
    return Expression("spirv.ConstantSampler", target_type("spirv.Sampler"), operands)


def sample_image(call: Call) -> Value:
    image, sampler, coordinate = call.arguments
    type = _image_type(call)
    sampled = call.emit(
        "spirv.SampledImage", [image, sampler], target_type("spirv.SampledImage", type.types, type.numbers)
    )
    operands = [sampled, coordinate, enumerant("ImageOperands", "Lod"), float_constant(FLOAT, 0)]
    if isinstance(call.type, VectorType):
        return call.emit("spirv.ImageSampleExplicitLod", operands)
    # A depth image gives one number, but the instruction always four.
    return call.builder.member(call.emit("spirv.ImageSampleExplicitLod", operands, vector_type(call.type, 4)), 0)


def read_image(call: Call) -> Value:
    return call.emit("spirv.ImageRead", call.arguments)


def write_image(call: Call) -> Value:
    return call.emit("spirv.ImageWrite", call.arguments)


def _sizes(call: Call) -> list[Value]:
    """The size in each dimension, and then the number of layers if the image is an array."""
    dimension, _, arrayed, multisampled, *_ = _image_type(call).numbers
    name = grammar.get("Dim", dimension).name
    count = _DIMENSIONS[name] + arrayed
    type = vector_type(I32, count) if count > 1 else I32
    if name == "Buffer" or multisampled:
        return call.builder.lanes(call.emit("spirv.ImageQuerySize", call.arguments, type))
    return call.builder.lanes(call.emit("spirv.ImageQuerySizeLod", [*call.arguments, i32(0)], type))


def image_size(call: Call, index: int) -> Value:
    return call.builder.resize(_sizes(call)[index], call.type)


def image_dimensions(call: Call) -> Value:
    return call.builder.compose(call.type, [*_sizes(call), zero(I32)][: call.type.lanes])


def image_property(call: Call, operation: str, first_constant: int) -> Value:
    return call.builder.add(call.emit(operation, call.arguments), first_constant)


FORMS = (sampler, sample_image, read_image, write_image, image_size, image_dimensions, image_property)
