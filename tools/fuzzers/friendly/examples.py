"""Valid calls that chance would hardly find: the result, then the operands. A number is an `i32` constant."""

from __future__ import annotations

from spirvgen.ir.types import (
    FLOAT,
    HALF,
    I8,
    I32,
    I64,
    VOID,
    Type,
    array_type,
    pointer_type,
    struct_type,
    target_type,
    vector_type,
)


def _image(dimension: int, arrayed: int = 0, samples: int = 0, access: int = 0, kind: str = "Image") -> Type:
    return target_type(f"spirv.{kind}", [VOID], [dimension, 0, arrayed, samples, 0, 0, access])


def _matrix(lane: Type, use: int) -> Type:
    return target_type("spirv.CooperativeMatrixKHR", [lane], [3, 8, 8, use])


_I2, _I4, _F2, _F4 = (vector_type(lane, count) for lane in (I32, FLOAT) for count in (2, 4))
_PAIR, _RECORD, _SIZES = struct_type([I32, I32]), struct_type([I32, array_type(_F4, 2)]), array_type(I64, 3)
_PRIVATE, _GLOBAL, _LOCAL, _GENERIC = map(pointer_type, (0, 1, 3, 4))
_SAMPLED, _SUM = _image(1, kind="SampledImage"), _matrix(FLOAT, 2)
_CHAINS: list[list[Type | int]] = [
    [_PRIVATE, pointer_type(0, _RECORD), 1, I64, 2],
    [_GENERIC, pointer_type(4, _SUM), I64],
    [_PRIVATE, pointer_type(0, struct_type([_SUM])), I32],
    [_PRIVATE, pointer_type(0, struct_type([I32, _SUM])), 1, 3],
]

EXAMPLES: dict[str, list[list[Type | int]]] = {
    **dict.fromkeys(["AccessChain", "InBoundsAccessChain"], _CHAINS),
    **{name: [[_PAIR, I32, I32]] for name in ("IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended")},
    "CopyMemory": [[VOID, pointer_type(0, _RECORD), pointer_type(4, _RECORD), 2, 4, 1]],
    "CopyLogical": [[struct_type([I32, I32], packed=True), _PAIR]],
    "CompositeExtract": [[FLOAT, _RECORD, 1, 1, 3], [I32, _I4, 2], [FLOAT, _SUM, 5]],
    "CompositeInsert": [[_RECORD, _F4, _RECORD, 1, 0], [_I4, I32, _I4, 2], [_SUM, FLOAT, _SUM, 5]],
    "CompositeConstruct": [[_I4, _I2, I32, I32], [_PAIR, I32, I32]],
    "VectorShuffle": [[_I2, _I4, _I2, 5, -1]],
    "GenericCastToPtrExplicit": [[_GLOBAL, _GENERIC, 5], [_LOCAL, _GENERIC, 4], [_PRIVATE, _GENERIC, 7]],
    "BuildNDRange": [[struct_type([I32, _SIZES, _SIZES, _SIZES]), size, size, size] for size in (I64, _SIZES)],
    "CooperativeMatrixMulAddKHR": [
        [_SUM, _matrix(HALF, 0), _matrix(HALF, 1), _SUM],
        [_matrix(I32, 2), _matrix(I8, 0), _matrix(I8, 1), _matrix(I32, 2), 15],
    ],
    "ImageSampleExplicitLod": [
        *([_F4, _SAMPLED, _F2, 2, FLOAT], [_I4, _SAMPLED, _I2, 0x1002, FLOAT], [_F4, _SAMPLED, _F4, 4, _F2, _F2]),
        [_F4, _image(0, arrayed=1, kind="SampledImage"), _F2, 10, FLOAT, 1],
    ],
    "ImageRead": [[_F4, _image(1), _I2], [_I4, _image(1, samples=1), _I2, 64, I32], [FLOAT, _image(5, access=2), I32]],
    "ImageFetch": [[_F4, target_type("spirv.Image", [FLOAT], [1, 0, 0, 0, 1, 0, 0]), _I2, 2, I32]],
    "ImageWrite": [[VOID, _image(1, access=1), _I2, _F4], [VOID, _image(2, access=2), _I4, _I4, 0x2000]],
    "ImageQuerySize": [[I32, _image(5)], [_I2, _image(1, samples=1)], [_I2, _image(1, access=1)]],
    "ImageQuerySizeLod": [[_I2, _image(1), I32], [vector_type(I64, 2), _image(0, arrayed=1, access=2), 0]],
}
