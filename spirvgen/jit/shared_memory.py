"""The arguments that spirvgen adds to a kernel for `extern __shared__`, after its own."""

from __future__ import annotations

from spirvgen.runtime import Local, Program


def shared_arguments(program: Program, kernel: str, size: int) -> list[object]:
    added = [one for one in program.kernels[kernel].arguments if one.is_dynamic_shared]
    return [Local(size) if one.kind == "local" else size for one in added]
