"""The ordering of CUDA's atomic functions. `docs/front-ends.md` gives the reasons."""

from __future__ import annotations

from spirvgen.ir.ops import Atomic
from spirvgen.ir.values import Instruction, Module


def relax_cuda_atomics(module: Module) -> None:
    """CUDA defines `atomicAdd` and its kin as relaxed, but clang writes them as it does C++'s default atomics.

    LLVM's NVPTX target relaxes every such `atomicrmw`, whatever its source. It does order a `cmpxchg`, so that one is
    taken for `atomicCAS` only if nothing else in the module orders memory in the way of C++.
    """
    atomics = [one for f in module.functions for one in f.instructions() if isinstance(one.payload, Atomic)]
    has_cxx_atomics = any(
        one.atomic.ordering not in ("unordered", "monotonic") and not _may_be_cudas(one) for one in atomics
    )
    for one in filter(_may_be_cudas, atomics):
        if one.op == "atomicrmw":
            one.payload = one.atomic._replace(ordering="monotonic")
        elif not has_cxx_atomics:
            one.payload = one.atomic._replace(ordering="monotonic", failure="monotonic")


def _may_be_cudas(atomic: Instruction) -> bool:
    ordering, scope, _, failure = atomic.atomic
    return (ordering, scope) == ("seq_cst", "") and (atomic.op, failure) in (("atomicrmw", ""), ("cmpxchg", "seq_cst"))
