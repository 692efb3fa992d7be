"""From what the caller gave us to bitcode or UTF-8 text, and what to say when it is neither."""

from __future__ import annotations

import json
import os
import re
from typing import Final

from spirvgen.diagnostics import CompileError, error, usage_error
from spirvgen.frontend import limits
from spirvgen.frontend.llvm.worker import BITCODE_MAGIC

_TO_EMIT_IR: Final = "have the front end stop at LLVM IR: -emit-llvm for clang"
# What is given by mistake: how to know it, what it is, and the fix.
_OTHER_BINARIES: Final = (
    ((b"\x03\x02\x23\x07", b"\x07\x23\x02\x03"), "a SPIR-V module already", "to read it, use spirv-dis"),
    ((b"\x7fELF", b"\xcf\xfa\xed\xfe"), "machine code", _TO_EMIT_IR),
    ((b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"!<arch>"), "an archive", "unpack it first"),
    ((b"__CLANG_OFFLOAD_BUNDLE__",), "an offload bundle", "give clang --offload-device-only --no-gpu-bundle-output"),
)
_OTHER_TEXTS: Final = (
    (rb"^\s*OpCapability ", "SPIR-V assembly", "to assemble it, use spirv-as"),
    (rb"^\.(version|target) ", "PTX", _TO_EMIT_IR),
    (rb"\b__(global|device)__\b", "CUDA or HIP source", "compile it with clang --offload-device-only -emit-llvm -c"),
    (
        rb"\b(__)?kernel\s+(void|__attribute__)|\bget_global_id\b",
        "OpenCL C source",
        "compile it with clang -target spirv64 -emit-llvm -c",
    ),
    (rb"^\s*#\s*(include|define|pragma)\b|^(void|int|float) \w+\(", "C source", _TO_EMIT_IR),
    (rb"\A[^\s;=]+\.(ll|bc)\Z", "the name of a file", "pass a pathlib.Path: a str is taken as the IR itself"),
)


def source_name(source: object) -> str | None:
    return os.fsdecode(source) if isinstance(source, os.PathLike) else None


def load(source: object) -> bytes:
    """Bitcode, or text whose bytes beyond ASCII are as the user wrote them: UTF-8 or not."""
    data = _as_bytes(source)
    if len(data) > limits.INPUT_BYTES:
        raise limits.exceeded("the input", limits.INPUT_BYTES >> 20, "MiB")
    if data.startswith(BITCODE_MAGIC):
        return data
    for magic, kind, fix in _OTHER_BINARIES:
        if data.startswith(magic):
            raise _mistake(kind, fix)
    text = _as_utf8(data)
    if b"\0" in text:  # LLVM would stop there without a word
        failure = error("not-ir", "the input holds a NUL byte, so it is neither LLVM IR text nor bitcode")
        failure.locate(line=text.count(b"\n", 0, text.index(b"\0")) + 1)
        raise failure
    if not text or text.isspace():
        raise error("not-ir", "the input is empty", "check that the front end succeeded")
    return text if b"\n" in text else text.replace(b"\r", b"\n")


def other_language(text: bytes) -> CompileError | None:
    """The error for text that LLVM can't parse, if it was never meant to be IR."""
    if re.search(rb"(^|\n)\x1b\[[\d;]*m", text):
        return error("not-ir", "the input holds a terminal's colour codes", "save it without colours")
    if re.search(rb"^\s*(define|declare|target) ", text, re.MULTILINE):
        return None
    return next((_mistake(kind, fix) for sign, kind, fix in _OTHER_TEXTS if re.search(sign, text, re.MULTILINE)), None)


def _mistake(kind: str, fix: str) -> CompileError:
    return error("not-ir", f"the input is {kind}, not LLVM IR", fix)


def _as_bytes(source: object) -> bytes:
    if isinstance(source, (bytes, bytearray, memoryview)):
        return bytes(source)
    if isinstance(source, os.PathLike):
        try:
            with open(source, "rb") as file:
                return file.read(limits.INPUT_BYTES + 1)
        except (OSError, ValueError) as failure:
            raise error("io", f"can't read the input: {getattr(failure, 'strerror', failure)}") from None
    # By name, so that the caller's process need not load LLVM.
    classes = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(source).__mro__}
    if not isinstance(source, str) and classes.isdisjoint({("llvmlite", "Module"), ("llvmlite", "ModuleRef")}):
        fix = "pass IR text, bitcode, a path or an llvmlite module"
        raise usage_error(f"the source is of type {type(source).__name__}", fix)
    try:
        return str(source).encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise error("not-ir", "the input holds a lone surrogate, which no encoding has") from None


def _as_utf8(data: bytes) -> bytes:
    try:
        return data.decode(json.detect_encoding(data), "surrogateescape").encode(errors="surrogateescape")
    except UnicodeDecodeError as failure:
        message = f"the input begins as {failure.encoding} text does, but is none: {failure.reason}"
        raise error("not-ir", message) from None
