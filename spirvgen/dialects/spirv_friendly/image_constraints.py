"""What the specification asks of the instructions on images, given the parameters of the image's type."""

from __future__ import annotations

from typing import Final, NamedTuple

from spirvgen.dialects.spirv_friendly.operands import Operands
from spirvgen.driver.quirks import Api
from spirvgen.ir.types import FLOAT, I32, VOID, IntType, TargetType, Type, lanes_type
from spirvgen.ir.values import Composite, Null, Scalar
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.spirv_types import IMAGE_DIMENSIONS

_EXTENSIONS: Final = {"SignExtend", "ZeroExtend"}
# The image operands that each access may have, besides those and `Nontemporal`.
_OPTIONS: Final = {
    "ImageSampleExplicitLod": {"Lod", "Grad", "ConstOffset"},
    "ImageFetch": {"Lod", "Sample", "ConstOffset"},
    "ImageRead": {"Sample"},
    "ImageWrite": {"Sample"},
}


class _Image(NamedTuple):
    texel: Type
    dimension: str
    is_arrayed: bool
    is_multisampled: bool
    sampled: int  # 1 is only with a sampler, 2 only without, and 0 either
    access: str

    @property
    def dimensions(self) -> int:
        return IMAGE_DIMENSIONS[self.dimension]

    @property
    def has_levels(self) -> bool:
        return self.dimension != "Buffer" and not self.is_multisampled


def _image(use: Operands) -> _Image:
    type = use.ids[0].type
    assert isinstance(type, TargetType)
    dimension, _, arrayed, multisampled, sampled, _, *access = type.numbers
    names = grammar.get("Dim", dimension).name, grammar.get("AccessQualifier", access[0]).name if access else ""
    return _Image(type.types[0], names[0], bool(arrayed), bool(multisampled), sampled, names[1])


def same_image(use: Operands) -> None:
    one, other = use.type, use.ids[0].type
    assert isinstance(one, TargetType) and isinstance(other, TargetType)
    use.demand((one.types, one.numbers) == (other.types, other.numbers), f"can't make {one} of {other}")


def image_access(use: Operands) -> None:
    image, coordinate, is_write = _image(use), use.ids[1].type, use.name == "ImageWrite"
    texel, count = use.ids[2].type if is_write else use.type, image.dimensions + image.is_arrayed
    use.demand(image.access != ("ReadOnly" if is_write else "WriteOnly"), f"can't take a {image.access} image")
    sampled = {"ImageSampleExplicitLod": (0, 1), "ImageFetch": (1,)}.get(use.name, (0, 2))
    use.demand(image.sampled in sampled, f"can't take an image whose parameter `sampled` is {image.sampled}")
    use.demand(count <= coordinate.lanes <= 4, f"needs {count} coordinates for this image, not {coordinate}")
    use.demand(image.texel in (VOID, texel.scalar), f"can't take {texel} for the texels of an image of {image.texel}")
    use.demand(texel.lanes <= 4, f"needs texels of at most four lanes, not {texel}")
    if use.call.job.profile.api is Api.VULKAN:
        is_whole = texel.lanes in (1, 4) and (texel.scalar is I32 or not isinstance(texel.scalar, IntType))
        use.demand(is_whole or not is_write, f"needs one or four floats or i32 on Vulkan, not {texel}")
        use.demand(image.access or not is_write, "needs an image with an access qualifier on Vulkan")
    _check_options(use, image, texel)


def _check_options(use: Operands, image: _Image, texel: Type) -> None:
    options, is_sample = use.enumerants, "Sample" in use.name
    for name in options:
        use.demand(name in _OPTIONS[use.name] | _EXTENSIONS | {"Nontemporal"}, f"can't have the image operand {name}")
    use.demand(("Sample" in options) == image.is_multisampled, "takes a Sample just if the image is multisampled")
    use.demand(not is_sample or ("Lod" in options) != ("Grad" in options), "takes either a Lod or a Grad")
    use.demand("Lod" not in options or image.has_levels, "can't take a Lod for an image without levels")
    extensions = len(_EXTENSIONS & options.keys())
    use.demand(extensions <= isinstance(texel.scalar, IntType), "can extend only integers, and only in one way")
    wanted = {
        "Lod": FLOAT if is_sample else I32,
        "Grad": lanes_type(FLOAT, image.dimensions),
        "ConstOffset": lanes_type(I32, image.dimensions),
        "Sample": I32,
    }
    for name, values in options.items():
        for value in values:
            use.demand(value.type is wanted[name], f"needs {wanted[name]} for its {name}, not {value.type}")
            use.demand(name != "ConstOffset" or isinstance(value, (Scalar, Composite, Null)), "needs a constant offset")


def image_query(use: Operands) -> None:
    image, question = _image(use), use.name.removeprefix("ImageQuery")
    can_answer = {
        "Levels": image.dimension != "Buffer",
        "SizeLod": image.has_levels,
        "Samples": image.is_multisampled,
        "Size": not image.has_levels or image.sampled != 1,
    }
    use.demand(can_answer.get(question, True), f"can't be asked of {use.ids[0].type}")
    count = image.dimensions + image.is_arrayed if "Size" in question else 1
    use.demand(use.type.lanes == count, f"gives {count} numbers for this image, not {use.type}")


ALL: Final = (same_image, image_access, image_query)
