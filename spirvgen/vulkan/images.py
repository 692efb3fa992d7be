"""Images and samplers become descriptors in set 0: the arguments in their order, and then the constant samplers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.driver.passes import function_pass
from spirvgen.ir.constants import float_constant, i32, known_bits, zero
from spirvgen.ir.ops import CORE
from spirvgen.ir.rewrite import Rewriter
from spirvgen.ir.types import (
    DESCRIPTOR,
    FLOAT,
    I32,
    SIGNED_I32,
    VOID,
    FloatType,
    IntType,
    TargetType,
    Type,
    lanes_type,
    target_type,
    vector_type,
)
from spirvgen.ir.values import Argument, Expression, Function, Instruction, Value, Variable
from spirvgen.reflection import Binding
from spirvgen.spirv import grammar
from spirvgen.spirv.handle_rules import check_handle, handle_kind
from spirvgen.tablegen_data.spirv_types import IMAGE_DIMENSIONS, STORAGE_CAPABILITIES
from spirvgen.vulkan.image_choices import branch_on_choices
from spirvgen.vulkan.interface import bind

SAMPLER: Final = target_type("spirv.Sampler")
_HANDLES: Final = ("spirv.Image", "spirv.SignedImage", "spirv.Sampler", "spirv.SampledImage")
_SAMPLED, _STORAGE = 1, 2
_LOD: Final = grammar.mask_of("ImageOperands", "Lod")
_SIGN_EXTEND: Final = grammar.mask_of("ImageOperands", "SignExtend")
_EXTENSIONS: Final = grammar.mask_of("ImageOperands", "SignExtend", "ZeroExtend")
_TEXELS: Final = {FLOAT: "float", I32: "uint", SIGNED_I32: "sint"}
_FORMAT_SUFFIXES: Final = {"float": "f", "uint": "ui", "sint": "i"}
_UNKNOWABLE: Final = {
    "spirv.ImageQueryOrder": "asking for an image's channel order",
    "spirv.ImageQueryFormat": "asking for an image's channel data type",
}


def is_handle(value: Value) -> bool:
    return isinstance(value.type, TargetType) and value.type.name in _HANDLES


def _has_handles(job: Job) -> bool:
    census, arguments = job.census(), [one for function in job.module.functions for one in function.arguments]
    types = census.types.union([one.type for one in (*arguments, *census.constants)])
    return any(isinstance(type, TargetType) for type in types)


@function_pass("bind-images", when=_has_handles)
def bind_images(job: Job, function: Function) -> None:
    for type in (one.type for one in function.arguments if isinstance(one.type, TargetType)):
        if handle_kind(type) not in ("Image", "Sampler"):
            raise unsupported(f"a kernel's argument of the type {type}")
        check_handle(type)
    values = [*function.arguments, *function.instructions(), *function.constant_operands()]
    if handles := [one for one in values if isinstance(one.type, TargetType) and is_handle(one)]:
        branch_on_choices(function, [one for one in handles if isinstance(one, Instruction)])
        _Images(job, function).run()


def parameters_of(image: Value) -> tuple[int, ...]:
    """Dimension, depth, arrayed, multisampled, sampled, format and access."""
    assert isinstance(image.type, TargetType)
    return image.type.numbers


def dimension_of(image: Value) -> str:
    return grammar.get("Dim", parameters_of(image)[0]).name


def _is_sampled(image: Value) -> bool:
    return parameters_of(image)[6:] in ((), (grammar.mask_of("AccessQualifier", "ReadOnly"),))


def _stated_texel(image: Value) -> Type:
    """OpenCL C's images state none."""
    assert isinstance(image.type, TargetType)
    if image.type.name == "spirv.SignedImage":
        return SIGNED_I32
    return I32 if isinstance(image.type.types[0], IntType) else FLOAT


def _state(sampler: Value) -> list[int]:
    """Addressing, normalized and filter."""
    if not isinstance(sampler, Expression):
        raise unsupported("a sampler that is neither a constant nor an argument of the kernel")
    return [known_bits(operand) or 0 for operand in sampler.operands]


def _must_normalize(image: Value, sampler: Value) -> bool:
    """Vulkan has unnormalized coordinates only for plain images of one and two dimensions, and never repeats them."""
    if isinstance(sampler, Argument):
        return False
    addressing, normalized, _ = _state(sampler)
    repeats = grammar.get("SamplerAddressingMode", addressing).name.startswith("Repeat")
    return not normalized and (repeats or dimension_of(image) == "3D" or bool(parameters_of(image)[2]))


class _Images(Rewriter):
    def __init__(self, job: Job, kernel: Function) -> None:
        super().__init__(kernel)
        self.job = job
        self.interface = job.shader.kernels[kernel]
        self.descriptors: dict[tuple[Binding, Type], Variable] = {}
        self.pairs: dict[Value, list[Value]] = {}  # the image and the sampler of each sampled image
        self.texels: dict[Value, Type] = {}  # whether each image holds floats or integers
        # Before SPIR-V 1.4, it is the image's type that says whether they are signed.
        self.has_extensions = job.requirements.allows("ImageOperands", "SignExtend")
        self.needs_formats = not job.profile.has_unformatted_images
        for instruction in kernel.instructions():
            if instruction.op not in CORE:
                self._learn(instruction)

    def _learn(self, access: Instruction) -> None:
        if access.op == "spirv.SampledImage":
            self.pairs[access] = access.operands
        elif access.op in ("spirv.ImageSampleExplicitLod", "spirv.ImageRead", "spirv.ImageWrite"):
            texel = access.operands[2].type if access.type is VOID else access.type
            image = self.pairs.get(access.operands[0], access.operands)[0]
            mask = [*map(known_bits, access.operands[2 + (access.type is VOID) :]), 0][0] or 0
            is_signed = mask & _SIGN_EXTEND and not self.has_extensions
            scalar = FLOAT if isinstance(texel.scalar, FloatType) else SIGNED_I32 if is_signed else I32
            if (known := self.texels.setdefault(image, scalar)) is not scalar:
                kinds = "floats and for integers" if FLOAT in (known, scalar) else "signed and for unsigned integers"
                raise unsupported(f"using the image {image.name!r} both for {kinds}")

    def visit(self, instruction: Instruction) -> Value:
        if instruction.op == "spirv.SampledImage":  # made again at each use, which has to be in its block
            return instruction
        if instruction.op in _RULES:
            return _RULES[instruction.op](self, instruction)
        for value in (instruction, *instruction.operands):
            if isinstance(value.type, TargetType) and is_handle(value):  # most need no call
                op = instruction.op
                what = f"`{op}`" if op not in CORE else "keeping an image or a sampler in memory"
                raise unsupported(_UNKNOWABLE.get(op, what))
        return self.emit(instruction)

    def _descriptor(self, binding: Binding, type: Type, name: str) -> Value:
        if (binding, type) not in self.descriptors:
            variable = self.descriptors[binding, type] = Variable(name, type, DESCRIPTOR)
            bind(self.interface, variable, binding)
            self.job.module.variables.append(variable)
        return self.load(type, self.descriptors[binding, type], 0)

    def _image(self, image: Value) -> Value:
        if not isinstance(image, Argument):
            raise unsupported("an image that is no argument of the kernel")
        scalar = self.texels.get(image) or _stated_texel(image)
        if image not in self.texels:
            image.attributes = {**image.attributes, "measured_as": _TEXELS[scalar]}
        dimension, _, arrayed, multisampled, *_ = parameters_of(image)
        if not _is_sampled(image):
            self.job.requirements.capability(STORAGE_CAPABILITIES.get(dimension_of(image)))
            if multisampled:
                raise unsupported("a multisampled image that is not read-only")
        has_layers = arrayed and (multisampled or dimension_of(image) == "1D")
        if self.needs_formats and (has_layers or dimension_of(image) == "Buffer"):
            raise unsupported("on WebGPU, a buffer image, or an array of 1D or of multisampled images,")
        is_write_only = parameters_of(image)[6:] == (grammar.mask_of("AccessQualifier", "WriteOnly"),)
        format = "Unknown"
        if self.needs_formats and not _is_sampled(image):  # WebGPU reads only those of one channel that it may write
            format = f"{'Rgba' if is_write_only else 'R'}32{_FORMAT_SUFFIXES[_TEXELS[scalar]]}"
        sampled = _SAMPLED if _is_sampled(image) else _STORAGE
        numbers = [dimension, 0, arrayed, multisampled, sampled, grammar.get("ImageFormat", format).number]
        type = target_type("spirv.Image", [scalar], numbers)
        kind = "texture" if _is_sampled(image) else "storage-texture"
        binding = Binding(self.interface.bindings[image], kind, "argument", _TEXELS[scalar])
        return self._descriptor(binding, type, image.name)

    def _options(self, options: Sequence[Value]) -> list[Value]:
        mask = (known_bits(options[0]) or 0) & ~(0 if self.has_extensions else _EXTENSIONS) if options else 0
        return [i32(mask), *options[1:]] if mask else []

    def _sampler(self, sampler: Value, must_normalize: bool) -> Value:
        if isinstance(sampler, Argument):
            return self._descriptor(
                Binding(self.interface.bindings[sampler], "sampler", "argument"), SAMPLER, sampler.name
            )
        addressing, normalized, filter = _state(sampler)
        samplers, state = self.interface.samplers, (addressing, normalized or int(must_normalize), filter)
        first = (
            self.interface.binding_of("samplers") if self.job.profile.binds_buffers else len(self.interface.bindings)
        )
        unused = first + len(samplers)
        binding = next((at for at, one in samplers.items() if one == state), unused)
        samplers[binding] = state
        return self._descriptor(Binding(binding, "sampler", "sampler"), SAMPLER, "sampler")

    def _texel(self, access: Instruction, image: Value, op: str, *operands: Value) -> Value:
        """The instructions give four lanes of 32 bits."""
        is_float = isinstance(access.type.scalar, FloatType)
        texel = self.op(op, vector_type(self.texels[image], 4), *operands)
        texel = texel if is_float else self.bitcast(texel, vector_type(I32, 4))
        texel = texel if access.type.lanes == 4 else self.member(texel, 0)
        return self.resize_float(texel, access.type) if is_float else self.resize(texel, access.type)

    def _sample(self, access: Instruction) -> Value:
        if access.operands[0] not in self.pairs:
            raise unsupported("a sampled image that the kernel doesn't make itself")
        (image, sampler), (coordinate, *options) = self.pairs[access.operands[0]], access.operands[1:]
        if not _is_sampled(image):
            raise unsupported("a sampler on an image that is not read-only")
        must_normalize = _must_normalize(image, sampler)
        loaded = self._image(image)
        assert isinstance(loaded.type, TargetType)
        type = target_type("spirv.SampledImage", loaded.type.types, loaded.type.numbers)
        sampled = self.op("spirv.SampledImage", type, loaded, self._sampler(sampler, must_normalize))
        point = self._point(image, coordinate, sampler if must_normalize else None)
        return self._texel(access, image, access.op, sampled, point, *self._options(options))

    def _point(self, image: Value, coordinate: Value, replaced_sampler: Value | None) -> Value:
        """The coordinate as floats, and scaled if a normalized sampler stands in for another."""
        dimensions = IMAGE_DIMENSIONS[dimension_of(image)]
        lanes = self.lanes(coordinate)[: dimensions + parameters_of(image)[2]]
        type = lanes_type(FLOAT, len(lanes))
        is_whole = not isinstance(coordinate.type.scalar, FloatType)
        if is_whole:
            lanes = [self.cast("sitofp", lane, FLOAT) for lane in lanes]
        sizes = self.lanes(self._size(image, type.with_scalar(I32), i32(0))) if replaced_sampler else []
        # Scaling rounds, so the edge of a texel could become its neighbour's. Its middle can't.
        wants_middle = is_whole or (replaced_sampler is not None and not _state(replaced_sampler)[2])
        for at in range(dimensions):
            if wants_middle:
                corner = lanes[at] if is_whole else self.apply("glsl.Floor", lanes[at])
                lanes[at] = self.binary("fadd", corner, float_constant(FLOAT, 0.5))
            if sizes:
                lanes[at] = self.binary("fdiv", lanes[at], self.cast("uitofp", sizes[at], FLOAT))
        return self.compose(type, lanes) if len(lanes) > 1 else lanes[0]

    def _read(self, access: Instruction) -> Value:
        image, coordinate, *options = access.operands
        options = self._options(options)
        if not (_is_sampled(image) or self.needs_formats):
            self.job.requirements.capability("StorageImageReadWithoutFormat")
        elif _is_sampled(image) and self.needs_formats and not options:  # naga wants the level
            options = [i32(_LOD), i32(0)]
        op = "spirv.ImageFetch" if _is_sampled(image) else access.op
        return self._texel(access, image, op, self._image(image), coordinate, *options)

    def _write(self, access: Instruction) -> Value:
        image, coordinate, texel, *options = access.operands
        if options and (known_bits(options[0]) or 0) & _LOD:
            raise unsupported("writing a level of a mipmap")
        self.job.requirements.capability(None if self.needs_formats else "StorageImageWriteWithoutFormat")
        if isinstance(texel.type.scalar, FloatType):
            texel = self.resize_float(texel, texel.type.with_scalar(FLOAT))
        texel = self.splat(texel, vector_type(texel.type.scalar, 4))
        texel = self.bitcast(texel, vector_type(self.texels[image], 4))
        return self.op(access.op, VOID, self._image(image), coordinate, texel, *self._options(options))

    def _size(self, image: Value, type: Type, level: Value) -> Value:
        if _is_sampled(image) and dimension_of(image) != "Buffer" and not parameters_of(image)[3]:
            return self.op("spirv.ImageQuerySizeLod", type, self._image(image), level)
        return self.op("spirv.ImageQuerySize", type, self._image(image))

    def _query_size(self, query: Instruction) -> Value:
        image, level = [*query.operands, zero(I32)][:2]
        return self.resize(self._size(image, query.type.with_scalar(I32), level), query.type)

    def _query(self, query: Instruction) -> Value:
        """The number of levels or of samples. A storage image has one of each."""
        image = self._image(query.operands[0])
        return self.op(query.op, query.type, image) if _is_sampled(query.operands[0]) else i32(1)


_RULES: Final[dict[str, Callable[[_Images, Instruction], Value]]] = {
    **dict.fromkeys(["spirv.ImageQuerySize", "spirv.ImageQuerySizeLod"], _Images._query_size),
    **dict.fromkeys(["spirv.ImageQueryLevels", "spirv.ImageQuerySamples"], _Images._query),
    "spirv.ImageSampleExplicitLod": _Images._sample,
    "spirv.ImageRead": _Images._read,
    "spirv.ImageWrite": _Images._write,
}
