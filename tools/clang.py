"""Turn OpenCL C into LLVM IR with clang."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence

from tools import toolchain

CLANG = "clang-22"
TARGETS = ("spirv64", "spir64", "spir")
LEVELS = ("O0", "O2", "O3", "Os")


class ClangError(Exception):
    """Clang refused the source. The message holds its diagnostics."""


def emit_llvm(
    source: str,
    *,
    target: str = "spirv64",
    level: str = "O2",
    options: Sequence[str] = (),
    clang: str = CLANG,
    bitcode: bool = False,
) -> bytes:
    """The IR of an OpenCL C program, which is OpenCL C 1.2 unless `options` has another `-cl-std`."""
    command = [str(toolchain.find(clang)), "-x", "cl", "-cl-std=CL1.2", "-target", target, f"-{level}", *options]
    command += ["-emit-llvm", "-c" if bitcode else "-S", "-o", "-", "-"]
    finished = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
    if finished.returncode != 0:
        raise ClangError(finished.stderr.decode(errors="replace"))
    return finished.stdout
