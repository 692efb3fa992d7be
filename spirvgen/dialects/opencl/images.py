"""Images and samplers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.dialects.call import Call, enumerant
from spirvgen.dialects.opencl.signatures import SAMPLER
from spirvgen.driver.quirks import Api
from spirvgen.ir.addresses import alternatives
from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import float_constant, i32, known_bits, zero
from spirvgen.ir.types import FLOAT, I32, TargetType, Type, VectorType, lanes_type, target_type, vector_type
from spirvgen.ir.values import Expression, Instruction, Scalar, Value, Variable
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.spirv_types import IMAGE_DIMENSIONS

_LAST_ADDRESSING_MODE: Final = grammar.get("SamplerAddressingMode", "RepeatMirrored").number


def _image_type(call: Call) -> TargetType:
    """Its numbers are the operands of OpTypeImage: dimension, depth, arrayed, multisampled, sampled, format, access."""
    type = call.arguments[0].type
    assert isinstance(type, TargetType)
    return type


def _checked(call: Call, name: str, operands: list[Value], type: Type | None = None) -> Value:
    """What an instruction takes depends on the image's type, which a builtin's signature leaves open."""
    setting = call.job.profile.api, call.job.requirements.version
    if setting not in call.callee.checked_for:
        from spirvgen.dialects.spirv_friendly.signatures import check_instruction  # most modules have no image

        check_instruction(call, name, operands, type or call.type)
        call.callee.checked_for.add(setting)
    return call.emit(f"spirv.{name}", operands, type)


def _constant_sampler(state: int) -> Value:
    """Bit 0 of a sampler_t says whether coordinates are normalized, bits 1 to 3 the addressing, 4 and 5 the filter."""
    if state >> 1 & 7 > _LAST_ADDRESSING_MODE:
        raise unsupported(f"the sampler state {state:#x}, which has no known addressing mode,")
    return Expression("spirv.ConstantSampler", SAMPLER, [i32(state >> 1 & 7), i32(state & 1), i32(state >> 5 & 1)])


def _sources(state: Value) -> Sequence[Value]:
    """The values of which this is always one."""
    variable = state.operands[0] if isinstance(state, Instruction) and state.op == "load" else None
    if isinstance(variable, Variable) and variable.is_constant:
        return [variable.initializer] if isinstance(variable.initializer, Scalar) else ()
    return alternatives(state)


def sampler_of(b: Builder, state: Value) -> Value:
    """SPIR-V has only constant samplers, so a state that is known only at run time chooses among those."""
    if isinstance(state, Scalar):
        return _constant_sampler(state.bits)
    ends = [value for value in postorder([state], _sources) if not _sources(value)]
    states = [value.bits for value in ends if isinstance(value, Scalar)]
    if not states or len(states) < len(ends):
        modes = range(2 * _LAST_ADDRESSING_MODE + 2)
        states, state = [mode | linear for linear in (0, 0x20) for mode in modes], b.and_(state, 0x2F)
    first, *others = dict.fromkeys(states)
    chosen = _constant_sampler(first)
    for other in others:
        chosen = b.select(b.icmp("eq", state, other), _constant_sampler(other), chosen)
    return chosen


def sampler(call: Call) -> Value:
    return sampler_of(call.builder, call.arguments[0])


def _image_operands(call: Call, name: str, values: Sequence[Value]) -> list[Value]:
    """The mask and its operands. Integers have no sign in a kernel, so from SPIR-V 1.4 the mask tells it."""
    names = [name] if values else []
    extension = "ZeroExtend" if call.name.endswith("ui") else "SignExtend"
    is_told = call.job.profile.api is Api.VULKAN or call.job.requirements.allows("ImageOperands", extension)
    if call.name.endswith("i") and is_told:
        names.append(extension)
    return [enumerant("ImageOperands", *names), *values] if names else []


def _require_mipmaps(call: Call) -> None:
    if call.job.profile.api is Api.OPENCL:
        call.require("ImageMipmap")


def sample_image(call: Call) -> Value:
    """After the coordinate may come a level of detail, or two gradients."""
    (image, sampler, coordinate, *detail), type = call.arguments, _image_type(call)
    if detail:
        _require_mipmaps(call)
    # The gradients in a 3D image have a fourth lane, which means nothing.
    detail = [call.builder.shuffle(one, one, (0, 1, 2)) if one.type.lanes == 4 else one for one in detail]
    sampler = sampler if sampler.type is SAMPLER else sampler_of(call.builder, sampler)
    sampled_type = target_type("spirv.SampledImage", type.types, type.numbers)
    operands = [call.emit("spirv.SampledImage", [image, sampler], sampled_type), coordinate]
    operands += _image_operands(call, "Grad" if len(detail) == 2 else "Lod", detail or [float_constant(FLOAT, 0)])
    if isinstance(call.type, VectorType):
        return _checked(call, "ImageSampleExplicitLod", operands)
    # A depth image gives one number, but the instruction always four.
    return call.builder.member(_checked(call, "ImageSampleExplicitLod", operands, vector_type(call.type, 4)), 0)


def read_image(call: Call) -> Value:
    image, coordinate, *sample = call.arguments
    return _checked(call, "ImageRead", [image, coordinate, *_image_operands(call, "Sample", sample)])


def write_image(call: Call) -> Value:
    image, coordinate, *level, texel = call.arguments
    if level and known_bits(level[0]) != 0:
        raise unsupported(f"the builtin {call.name} with a mip level, which valid SPIR-V has no operand for,")
    return _checked(call, "ImageWrite", [image, coordinate, texel, *_image_operands(call, "Lod", [])])


def _sizes(call: Call) -> list[Value]:
    """The size in each dimension, and then the number of layers if the image is an array."""
    dimension, _, arrayed, multisampled, *_ = _image_type(call).numbers
    name = grammar.get("Dim", dimension).name
    count = IMAGE_DIMENSIONS[name] + arrayed
    type = lanes_type(I32, count)
    if name == "Buffer" or multisampled:
        return call.builder.lanes(call.emit("spirv.ImageQuerySize", call.arguments, type))
    return call.builder.lanes(call.emit("spirv.ImageQuerySizeLod", [*call.arguments, i32(0)], type))


def image_size(call: Call, index: int) -> Value:
    sizes = _sizes(call)
    if index >= len(sizes):
        raise unsupported(f"{call.name} of an image with {len(sizes)} dimensions")
    return call.builder.resize(sizes[index], call.type)


def image_dimensions(call: Call) -> Value:
    return call.builder.compose(call.type, [*_sizes(call), *[zero(I32)] * 3][: call.type.lanes])


def image_property(call: Call, operation: str, first_constant: int) -> Value:
    return call.builder.add(call.emit(operation, call.arguments), first_constant)


def image_levels(call: Call) -> Value:
    _require_mipmaps(call)
    return _checked(call, "ImageQueryLevels", call.arguments)


def image_samples(call: Call) -> Value:
    return _checked(call, "ImageQuerySamples", call.arguments)


FORMS = (
    image_samples,
    sampler,
    sample_image,
    read_image,
    write_image,
    image_size,
    image_dimensions,
    image_property,
    image_levels,
)
