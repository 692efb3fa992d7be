"""Reading and writing the image behind a texture or surface object, with CUDA's meaning.

A sampler does the filtering. What none can do is arithmetic on the coordinates, by the state that the object holds.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import and_
from typing import Final, cast

from spirvgen.diagnostics import unsupported
from spirvgen.driver.interfaces import located
from spirvgen.driver.job import Job
from spirvgen.driver.quirks import Api
from spirvgen.ir.blame import blame
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import float_constant, i32, zero
from spirvgen.ir.ops import Texels
from spirvgen.ir.terms import Term, split_lanes
from spirvgen.ir.types import FLOAT, I32, VOID, lanes_type, target_type
from spirvgen.ir.values import Argument, Instruction, Value
from spirvgen.reflection import ADDRESSING_MODES, Trap
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.spirv_types import IMAGE_DIMENSIONS
from spirvgen.tablegen_data.textures import ADDRESSING, GEOMETRIES, LINEAR, NORMALIZED

_AXES: Final = {"width": 0, "height": 1, "depth": 2}
_ASKED_OF: Final = {"depth": "3d", "array_size": "a2d"}  # the geometry that each question implies
_GATHERED: Final = ((0, 1), (1, 1), (1, 0), (0, 0))  # from the texel at the upper left
_OUTSIDE: Final = Trap("trap", "an access outside a surface")


def _texels(use: Instruction) -> Texels:
    return cast(Texels, use.payload)


def _is_filtered(use: Instruction) -> bool:
    return use.op == "texture.sample" and use.operands[1 + GEOMETRIES[_texels(use).geometry].is_layered].type is FLOAT


def _image_for(use: Instruction) -> tuple[str, bool, str]:
    """Its dimension, whether it is an array, and its channels. `tex1Dfetch` reads linear memory, which may be long."""
    geometry, channel, _ = _texels(use)
    is_buffer = use.op == "texture.sample" and geometry == "1d" and not _is_filtered(use)
    return "Buffer" if is_buffer else GEOMETRIES[geometry].dimension, GEOMETRIES[geometry].is_array, channel


def _image_to_ask(queries: Sequence[Instruction]) -> tuple[str, bool, str]:
    """The same for an object that is only asked about. The questions are all that tells its geometry."""
    geometry = GEOMETRIES[max(_ASKED_OF.get(_texels(query).options[0], "2d") for query in queries)]
    return geometry.dimension, geometry.is_array, ""


class Texture:
    """One object, and the `arguments` that its kernel gains for it."""

    def __init__(self, job: Job, index: int, name: str, uses: Sequence[Instruction]) -> None:
        self.job, self.index = job, index
        accesses = [use for use in uses if use.op != "texture.query"]
        kind = _image_for(accesses[0]) if accesses else _image_to_ask(uses)
        for use in accesses:
            if _image_for(use) != kind:
                fix = "pass it once for each"
                raise blame(use, unsupported("one texture or surface object with two geometries or types", fix))
        self.dimension, self.is_array, self.channel = kind
        self.axes = IMAGE_DIMENSIONS[self.dimension]
        ops = {use.op for use in accesses}
        access = "ReadOnly" if "texture.store" not in ops else "ReadWrite" if len(ops) > 1 else "WriteOnly"
        numbers = [grammar.mask_of("Dim", self.dimension), 0, int(self.is_array), 0, 0, 0]
        self.type = target_type("spirv.Image", [VOID], [*numbers, grammar.mask_of("AccessQualifier", access)])
        self.image = Argument(self.type, name and f"{name}_image", {"texture": self._described()})
        # Vulkan has unnormalized coordinates only for plain images of one and two dimensions.
        is_plain = self.dimension != "3D" and not self.is_array
        has_cubes = any("cube" in _texels(use).geometry for use in accesses)
        self.must_normalize = has_cubes or (job.profile.api is Api.VULKAN and not is_plain)
        details = (("texture", index), ("must_normalize", self.must_normalize))
        self.sampler = Argument(target_type("spirv.Sampler"), name and f"{name}_sampler", {"texture": details})
        self.arguments = [self.image, self.sampler] if any(map(_is_filtered, accesses)) else [self.image]

    def _described(self) -> tuple[tuple[str, object], ...]:
        """The image's fields of reflection."""
        channel, _, lanes = self.channel.partition("x")
        fields: dict[str, object] = {"texture": self.index, "lanes": int(lanes) if lanes else None}
        if channel:
            is_float = channel == "f32"
            fields["scalar_type"] = "float" if is_float else f"i{channel[1:]}"
            fields["signed"] = None if is_float else channel[0] == "s"
        return tuple(fields.items())

    def lower(self, b: Builder, use: Instruction) -> Value:
        access = _Access(self, b, use)
        return _LOWERINGS[use.op](access)


class _Access:
    def __init__(self, texture: Texture, b: Builder, use: Instruction) -> None:
        self.texture, self.b, self.use, self.job = texture, b, use, texture.job
        handle, *operands = [Term(b, one) for one in use.operands]
        self.state = handle.resized(I32)
        self.geometry, _, self.options = _texels(use)
        count, is_layered = GEOMETRIES[self.geometry][:2] if self.geometry else (0, False)
        self.layers, operands = operands[:is_layered], operands[is_layered:]
        self.point, self.extras = operands[:count], operands[count:]
        has_offset = "offset" in self.options
        self.offsets = self.extras[-count:] if has_offset else [self.state.like(0)] * count

    # The image

    def _sizes(self) -> list[Term]:
        """Along each axis, and then the number of layers."""
        texture = self.texture
        type = lanes_type(I32, texture.axes + texture.is_array)
        if texture.dimension == "Buffer":
            return split_lanes(Term(self.b, self.b.op("spirv.ImageQuerySize", type, texture.image)))
        return split_lanes(Term(self.b, self.b.op("spirv.ImageQuerySizeLod", type, texture.image, i32(0))))

    def _vector(self, terms: Sequence[Term], is_padded: bool = True) -> Value:
        """OpenCL's coordinates have four lanes where they need three."""
        values = [one.value for one in terms] + [zero(terms[0].type)] * (is_padded and len(terms) == 3)
        return self.b.from_lanes(values)

    def _image_operands(self, *names: str) -> list[Value]:
        extension = {"s": "SignExtend", "u": "ZeroExtend"}.get(self.texture.channel[0])
        is_shader = self.job.profile.api is Api.VULKAN  # whose image's type takes the sign before SPIR-V 1.4
        if extension and (is_shader or self.job.requirements.allows("ImageOperands", extension)):
            names += (extension,)
        return [i32(grammar.mask_of("ImageOperands", *names))] if names else []

    def _read(self, point: Sequence[Term]) -> Value:
        return self.b.op(
            "spirv.ImageRead", self.use.type, self.texture.image, self._vector(point), *self._image_operands()
        )

    # Textures

    def _has(self, flag: int) -> Term:
        return (self.state & flag).differs(0)

    def _is_mode(self, name: str) -> Term:
        return (self.state & ADDRESSING).equals(2 * ADDRESSING_MODES.index(name))

    def sample(self) -> Value:
        if _is_filtered(self.use):
            return self._filter()
        return self._fetch([x + offset for x, offset in zip(self.point, self.offsets, strict=True)], self._sizes())

    def _fetch(self, point: list[Term], sizes: list[Term]) -> Value:
        """One texel, by the address mode. Outside linear memory there are zeros, whatever the mode."""
        is_inside, wrapped = _is_inside(point, sizes), []
        if self.texture.dimension == "Buffer":
            return self.b.when(is_inside.value, lambda: self._read(point), zero(self.use.type))
        for x, size in zip(point, sizes, strict=False):
            mirrored = x.unless(x < 0, ~x).apply("urem", size * 2)
            repeated = mirrored.apply("urem", size)
            repeated = repeated.unless(x < 0, size + ~repeated)
            x = _clamped(x, size).unless(self._is_mode("repeat"), repeated)
            wrapped.append(x.unless(self._is_mode("mirrored_repeat"), mirrored.at_most(size * 2 + ~mirrored)))
        texel = Term(
            self.b, self._read([*wrapped, *(layer.apply("llvm.umin", sizes[-1] - 1) for layer in self.layers)])
        )
        return texel.unless(self._is_mode("clamp") & ~is_inside, Term(self.b, zero(texel.type))).value

    def gather(self) -> Value:
        """One channel of the four texels that a linear filter would blend."""
        sizes, corner = self._sizes(), []
        for x, size, offset in zip(self.point, sizes, self.offsets, strict=False):
            x = x.unless(self._has(NORMALIZED), x * size.to_float(x))
            corner.append(_floor(x - 0.5).cast("llvm.fptosi.sat", I32) + offset)
        texels = [self._fetch([corner[0] + right, corner[1] + down], sizes) for right, down in _GATHERED]
        return self.b.compose(self.use.type, [self.b.member(one, "rgba".index(self.options[0])) for one in texels])

    def _filter(self) -> Value:
        b, texture, point, layers = self.b, self.texture, self.point, self.layers
        if "cube" in self.geometry:
            point, layers = self._on_a_face()
        elif texture.must_normalize or "offset" in self.options:
            point = list(map(self._for_the_sampler, point, self._sizes(), self.offsets))
        pair = b.op(
            "spirv.SampledImage", target_type("spirv.SampledImage", [VOID], texture.type.numbers), *texture.arguments
        )
        coordinate = self._vector([*point, *(layer.cast("uitofp", FLOAT) for layer in layers)])
        return b.op("spirv.ImageSampleExplicitLod", self.use.type, pair, coordinate, *self._detail())

    def _for_the_sampler(self, x: Term, size: Term, offset: Term) -> Term:
        width, shift = size.to_float(x), offset.to_float(x)
        counted = x + shift
        if self.texture.must_normalize:  # Scaling rounds, which could move the edge of a texel, but not its middle.
            counted = (_floor(counted) + 0.5).unless(self._has(LINEAR), counted) / width
        return counted.unless(self._has(NORMALIZED), x + shift / width if "offset" in self.options else x)

    def _on_a_face(self) -> tuple[list[Term], list[Term]]:
        """Where a direction meets the cube. The filter doesn't reach over the edge of a face."""
        (x, y, z), (size, _, layers) = self.point, self._sizes()
        if "grad" in self.options or "offset" in self.options:
            raise unsupported("a fetch from a cubemap with gradients or an offset")
        on_x, on_y = (abs(x) > abs(y)) & (abs(x) > abs(z)), (abs(y) > abs(x)) & (abs(y) > abs(z))
        major = z.unless(on_y, y).unless(on_x, x)
        s = x.negated_if(z < 0).unless(on_y, x).unless(on_x, z.negated_if(x > 0))
        t = (-y).unless(on_y, z.negated_if(y < 0))
        face = size.like(4).unless(on_y, 2).unless(on_x, 0) + (major < 0).resized(I32, signed=False)
        margin = 0.5 / size.to_float(x)
        point = [(one / abs(major) + 1) * 0.5 for one in (s, t)]
        point = [one.unless(one < margin, margin).unless(one > 1 - margin, 1 - margin) for one in point]
        return point, [sum((cube.apply("llvm.umin", layers / 6 - 1) * 6 for cube in self.layers), face)]

    def _detail(self) -> list[Value]:
        """OpenCL's images have one level, which every level of detail then means."""
        count, has_levels = len(self.point), self.job.profile.api is Api.VULKAN
        if has_levels and "grad" in self.options:
            gradients = self.extras[:count], self.extras[count : 2 * count]
            return [*self._image_operands("Grad"), *(self._vector(one, is_padded=False) for one in gradients)]
        level = self.extras[0].value if has_levels and "level" in self.options else float_constant(FLOAT, 0)
        return [*self._image_operands("Lod"), level]

    def query(self) -> Value:
        what, texture = self.options[0], self.texture
        if what in ("normalized_coords", "filter_mode"):
            return self.b.resize(self._has(LINEAR if what == "filter_mode" else NORMALIZED).value, I32)
        if what == "num_mipmap_levels":
            has_levels = self.job.profile.api is Api.VULKAN and texture.dimension != "Buffer"
            return self.b.op("spirv.ImageQueryLevels", I32, texture.image) if has_levels else i32(1)
        if what == "array_size":
            return self._sizes()[-1].value if texture.is_array else i32(0)
        return self._sizes()[_AXES[what]].value if _AXES[what] < texture.axes else i32(1)

    # Surfaces

    def access_surface(self) -> Value:
        """The first coordinate counts bytes."""
        b, (mode,), sizes = self.b, self.options, self._sizes()
        bits, lanes = map(int, self.texture.channel[1:].split("x"))
        point = [self.point[0] >> (bits // 8 * lanes).bit_length() - 1, *self.point[1:], *self.layers]
        if mode == "clamp":
            return self._transfer(list(map(_clamped, point, sizes)))
        is_inside = _is_inside(point, sizes).value
        if mode == "trap":
            cause = located(_OUTSIDE, self.job.module.metadata.place(self.use.location))
            b.when(b.not_(is_inside), lambda: self.job.host.trap(b, cause))
        return b.when(is_inside, lambda: self._transfer(point), None if self.use.type is VOID else zero(self.use.type))

    def _transfer(self, point: list[Term]) -> Value:
        if self.use.op == "texture.load":
            return self._read(point)
        operands = self.texture.image, self._vector(point), self.extras[0].value, *self._image_operands()
        return self.b.op("spirv.ImageWrite", VOID, *operands)


def _floor(x: Term) -> Term:
    return x.apply("llvm.floor")


def _clamped(x: Term, size: Term) -> Term:
    return x.at_least(0).at_most(size - 1)


def _is_inside(point: Sequence[Term], sizes: Sequence[Term]) -> Term:
    return reduce(and_, [x.compared("ult", size) for x, size in zip(point, sizes, strict=False)])


_LOWERINGS: Final = {
    "texture.sample": _Access.sample,
    "texture.gather": _Access.gather,
    "texture.query": _Access.query,
    "texture.load": _Access.access_surface,
    "texture.store": _Access.access_surface,
}
