"""The spellings of `llc` and `llvm-spirv`, so that a build script can switch by changing the command's name."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Final

from spirvgen.diagnostics import usage_error

_SYNONYMS: Final = {
    "--march": "--mtriple",
    "--spirv-ext": "--spirv-extensions",
    "--spirv-tools-dis": "--filetype=asm",
    "--print-after-all": "--print-after=all",
    "--o": "-o",
}
# These check or tune the peer's own steps, or bear only on reading SPIR-V.
_IGNORED: Final = frozenset(
    {
        *("--verify-machineinstrs", "--disable-verify", "--asm-verbose", "--mcpu", "--relocation-model"),
        *("--global-isel", "--opaque-pointers", "--spirv-target-env", "--spirv-builtin-format", "--spirv-mem2reg"),
        *("--spirv-lower-const-expr", "--spirv-verify-regularize-passes", "--spirv-gen-kernel-arg-name-md"),
        *("--spirv-erase-cl-md", "--spirv-debug-info-version", "--spirv-allow-extra-diexpressions"),
        "--spirv-allow-unknown-intrinsics",
    }
)
_REFUSED: Final = {
    "-r": "spirvgen doesn't translate SPIR-V back to LLVM IR",
    "--spirv-text": "spirvgen doesn't write the translator's text format; -S writes assembly for spirv-as",
}


def translate(words: Sequence[str], long_options: Collection[str]) -> Iterator[str]:
    """As for LLVM's tools, one dash serves for two."""
    known = {*long_options, *_SYNONYMS, *_IGNORED, *_REFUSED} - {"--o"}
    for index, word in enumerate(words):
        if word == "--":
            yield from words[index:]
            return
        name, equals, value = re.sub(r"^--?O=?(?=\d$)", "-O", word).partition("=")
        if f"-{name}" in known:
            name = f"-{name}"
        if name in _REFUSED:
            raise usage_error(f"{word} is not supported: {_REFUSED[name]}")
        if name not in _IGNORED:
            yield _SYNONYMS.get(name, name) + equals + value
