"""How large an input may be. Each limit is far above what real kernels need, and docs/library.md states it."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import CompileError, error

INPUT_BYTES: Final = 256 << 20
NESTING: Final = 100  # of types, and of constants
VECTOR_LANES: Final = 1 << 16
ALIGNMENT: Final = 1 << 31
INTEGER_BITS: Final = 1 << 13

LLVM_SECONDS: Final = 300
LLVM_MEMORY: Final = 2 << 30  # of address space, and this much more for each byte of input:
LLVM_MEMORY_PER_BYTE: Final = 64


def exceeded(what: str, limit: int, unit: str) -> CompileError:
    return error("limit", f"{what} is over the limit of {limit:,} {unit}")


def too_deep() -> CompileError:
    return exceeded("the nesting of a type, a constant or metadata", NESTING, "levels")
