"""From what the caller gave us to the text that LLVM prints for it."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Final

from spirvgen.context import Context
from spirvgen.diagnostics import CompileError, error, usage_error
from spirvgen.frontend import worker
from spirvgen.frontend.isolation import WORKER
from spirvgen.target import native_layout

_TRIPLE: Final = re.compile(rb'target\s+triple\s*=\s*"([^"\n]*)"')
_LAYOUT: Final = re.compile(rb'^[ \t]*target\s+datalayout\s*=\s*"([^"\n]*)"', re.MULTILINE)
_PARSE_ERROR: Final = re.compile(r"<string>:(\d+):\d+: error: (.*)\n?(.*)")


def source_name(source: object) -> str | None:
    return os.fsdecode(source) if isinstance(source, os.PathLike) else None


def parse_with_llvm(context: Context) -> None:
    source = _as_bytes(context.source)
    is_bitcode = source.startswith(worker.BITCODE_MAGIC)
    triple = None if is_bitcode else _TRIPLE.search(source)
    layout = native_layout(context.target.pointer_bits_for(triple[1].decode(errors="replace") if triple else "") or 64)
    if not is_bitcode:
        source = _with_layout(_as_utf8(source), layout)
    canonicalize = WORKER.canonicalize if context.options.isolate else worker.canonicalize
    accepted, text = canonicalize(source, context.options.opt_level, layout)
    if not accepted:
        raise _refusal(text)
    context.text = text


def _as_bytes(source: object) -> bytes:
    if isinstance(source, str):
        return source.encode(errors="surrogateescape")
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, os.PathLike):
        try:
            return Path(source).read_bytes()
        except OSError as failure:
            raise error("io", f"can't read the input: {failure.strerror}") from None
    # By name, so that the caller's process need not load LLVM.
    classes = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(source).__mro__}
    if classes & {("llvmlite", "Module"), ("llvmlite", "ModuleRef")}:
        return str(source).encode()
    raise usage_error(f"the source is a {type(source).__name__}", "pass IR text, bitcode, a path or an llvmlite module")


def _as_utf8(text: bytes) -> bytes:
    if b"\0" in text:  # LLVM would stop there without a word
        failure = error("not-ir", "the input holds a NUL byte, so it is neither LLVM IR text nor bitcode")
        failure.locate(line=text.count(b"\n", 0, text.index(b"\0")) + 1)
        raise failure
    if text.isascii():
        return text
    # Such bytes can only be in a string, where an escape means the same, or in a comment.
    return re.sub(rb"[\x80-\xff]", lambda found: b"\\%02X" % found[0][0], text.removeprefix(b"\xef\xbb\xbf"))


def _with_layout(text: bytes, layout: str) -> bytes:
    """LLVM fills in missing alignments as it parses, and its default layout aligns `i64` to 4."""
    stated = _LAYOUT.search(text)
    if stated is None:
        return b'target datalayout = "%s" %s' % (layout.encode(), text)  # on the first line, so that no line moves
    return text if stated[1] else text[: stated.start(1)] + layout.encode() + text[stated.end(1) :]


def _refusal(message: str) -> CompileError:
    found = _PARSE_ERROR.search(message)
    if found is None:
        return error("invalid-ir", f"LLVM refuses the input: {message.strip()}")
    failure = error("syntax", found[2])
    failure.locate(line=int(found[1]), instruction=re.sub(r'^target datalayout = "[^"]*" ', "", found[3]).strip()[:200])
    return failure
