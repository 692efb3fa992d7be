"""The binary format, described with Construct."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Sequence
from typing import IO, Any, Final

from construct import Adapter, Array, Const, Construct, GreedyRange, Int8ul, Int16ul, Int32ul, Padding, Struct, this
from construct import Terminated as End

from spirvgen.spirv import grammar

GENERATOR: Final = 0  # for a tool that has no number registered with Khronos


class Sections(Construct):  # type: ignore[misc]
    """Arrays of words, written in bulk: one `Struct.build` for each instruction would take longer than compiling."""

    def _build(self, sections: Sequence[array[int]], stream: IO[bytes], job: Any, path: str) -> None:
        for words in sections:
            if sys.byteorder == "big":
                words = words[:]
                words.byteswap()
            stream.write(words)


class Version(Adapter):  # type: ignore[misc]
    """Version 1.4 as the number 14."""

    def _decode(self, parts: Any, job: Any, path: str) -> int:
        return int(10 * parts.major + parts.minor)

    def _encode(self, version: int, job: Any, path: str) -> dict[str, int]:
        return {"major": version // 10, "minor": version % 10}


HEADER: Final = Struct(
    "magic" / Const(grammar.MAGIC, Int32ul),
    "version" / Version(Struct(Padding(1), "minor" / Int8ul, "major" / Int8ul, Padding(1))),
    "generator" / Int32ul,
    "bound" / Int32ul,
    "schema" / Const(0, Int32ul),
)
INSTRUCTION: Final = Struct(
    "opcode" / Int16ul,
    "word_count" / Int16ul,
    "operands" / Array(this.word_count - 1, Int32ul),
)
# The same module twice: as it is written, and as it is read.
SECTIONED_MODULE: Final = Struct("header" / HEADER, "sections" / Sections())
MODULE: Final = Struct("header" / HEADER, "instructions" / GreedyRange(INSTRUCTION), End)
