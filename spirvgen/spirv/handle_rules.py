"""The `target("spirv.*")` types that there are, and what SPIR-V allows for their parameters."""

from __future__ import annotations

from collections.abc import Container
from typing import Final

from spirvgen.diagnostics import error, unsupported
from spirvgen.ir.types import DOUBLE, FLOAT, HALF, VOID, IntType, TargetType, Type
from spirvgen.spirv import grammar
from spirvgen.spirv.validator import refuse_unvalidated
from spirvgen.tablegen_data.spirv_types import IMAGE_DIMENSIONS

_POSITIVE: Final = range(1, 1 << 32)
_ACCESS: Final = ("access qualifier", range(3))
_IMAGE: Final[list[tuple[str, Container[int]]]] = [
    ("dimension", [grammar.mask_of("Dim", name) for name in IMAGE_DIMENSIONS]),
    *(("depth", range(3)), ("arrayed", range(2)), ("multisampled", range(2)), ("sampled", range(3))),
    ("format", range(1)),  # only a shader states one, and ours take the image's own
    _ACCESS,
]
# The numbers of each kind. Those with several have a type before them.
_NUMBERS: Final[dict[str, list[tuple[str, Container[int]]]]] = {
    **{kind: [] for kind in ("Event", "DeviceEvent", "ReserveId", "Queue", "Sampler", "PipeStorage", "NamedBarrier")},
    "TaskSequenceALTERA": [],
    **{kind: [_ACCESS] for kind in ("Pipe", "BufferSurfaceINTEL")},
    **dict.fromkeys(("Image", "SampledImage"), _IMAGE),
    "CooperativeMatrixKHR": [("scope", range(7)), ("rows", _POSITIVE), ("columns", _POSITIVE), ("use", range(3))],
}
_SPELLINGS: Final = {"SignedImage": "Image", "TaskSequenceINTEL": "TaskSequenceALTERA"}
_MATRIX_SCOPES: Final = [grammar.mask_of("Scope", scope) for scope in ("Workgroup", "Subgroup")]


def handle_kind(type: Type) -> str:
    """The name of its instruction, after "OpType". It is empty for any other type."""
    if not isinstance(type, TargetType) or not type.name.startswith("spirv."):
        return ""
    kind = type.name.removeprefix("spirv.")
    return _SPELLINGS.get(kind, kind)


def check_handle(type: TargetType) -> None:
    kind = handle_kind(type)
    if kind not in _NUMBERS:
        if entry := grammar.find("Op", f"OpType{kind}"):
            refuse_unvalidated(entry)
        raise unsupported(f"the type {type}")
    numbers = _NUMBERS[kind]
    counts = (len(numbers), len(numbers) - (numbers is _IMAGE))  # an image may lack its access qualifier
    if len(type.types) != (len(numbers) > 1) or len(type.numbers) not in counts:
        wanted = ["a type"] * (len(numbers) > 1) + [name for name, _ in numbers]
        raise error("operands", f"the parameters of {type} must be: {', '.join(wanted) or 'none'}")
    for (name, allowed), number in zip(numbers, type.numbers, strict=False):
        if number not in allowed:
            raise error("operands", f"the {name} of {type} can't be {number}")
    if numbers is _IMAGE:
        _check_image(type)
    elif type.types:
        _check_matrix(type)


def _check_image(type: TargetType) -> None:
    (texel,), (dimension, _, arrayed, multisampled, sampled, *_) = type.types, type.numbers
    name = grammar.get("Dim", dimension).name
    if texel not in (VOID, HALF, FLOAT, DOUBLE) and not (isinstance(texel, IntType) and texel.bits in (8, 16, 32, 64)):
        raise error("operands", f"the texels of {type} must be void or a number")
    if (arrayed and name not in ("1D", "2D")) or (multisampled and name != "2D"):
        raise error("operands", f"there is no {type}: only 1D and 2D images have layers, and only 2D ones samples")
    if multisampled and sampled == 2:
        raise unsupported(f"the type {type}, a multisampled storage image,")
    if handle_kind(type) == "SampledImage" and (name == "Buffer" or sampled == 2):
        raise error("operands", f"there is no {type}: a buffer or a storage image takes no sampler")


def _check_matrix(type: TargetType) -> None:
    if type.types[0].bits < 2 or type.types[0].scalar is not type.types[0]:
        raise error("operands", f"the elements of {type} must be numbers")
    if type.numbers[0] not in _MATRIX_SCOPES:
        raise unsupported(f"the type {type}, whose scope is neither the workgroup nor the subgroup,")
