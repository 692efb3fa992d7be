"""The blocks in which AMDGPU's runtime describes a launch, as of code object version 5, by intrinsic.

A field is its width and the OpenCL function, with its dimension, that gives it. One without a function is zero.
"""

from typing import Any, Final


def _each_dimension(bits: int, function: str) -> list[tuple[Any, ...]]:
    return [(bits, function, dimension) for dimension in range(3)]


PACKETS: Final[dict[str, list[tuple[Any, ...]]]] = {
    "llvm.amdgcn.dispatch.ptr": [
        (16,),
        (16, "get_work_dim"),
        *_each_dimension(16, "get_local_size"),
        (16,),
        *_each_dimension(32, "get_global_size"),
    ],
    "llvm.amdgcn.implicitarg.ptr": [
        *_each_dimension(32, "get_num_groups"),
        *_each_dimension(16, "get_local_size"),
        *[(16,)] * 3,  # the sizes of partial groups, which no launch has
        *[(64,)] * 2,
        *_each_dimension(64, "get_global_offset"),
        (16, "get_work_dim"),
    ],
}
