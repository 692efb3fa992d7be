"""From the module and its libraries to the one text that LLVM prints for them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from typing import Final

from spirvgen.diagnostics import CompileError, Diagnostic, error
from spirvgen.driver.job import Job, Options
from spirvgen.driver.passes import module_pass
from spirvgen.frontend import limits
from spirvgen.frontend.llvm import worker
from spirvgen.frontend.llvm.compat.typed_handles import HandleSpaces
from spirvgen.frontend.llvm.inputs import load, other_language, source_name
from spirvgen.frontend.llvm.isolation import WORKER
from spirvgen.frontend.llvm.worker import Answer, Request
from spirvgen.target import native_layout

_TRIPLE: Final = re.compile(rb'target\s+triple\s*=\s*"([^"\n]*)"')
_LAYOUT: Final = re.compile(rb'target\s+datalayout\s*=\s*"([^"\n]*)"')
_PARSE_ERROR: Final = r"<string>:(\d+):(\d+): error: (.*)\n?(.*)"
# The verifier prints each complaint, and then the values that it is about.
_VALUE_LINE: Final = r"\s|$|[!%@;<\[{}#]|(ptr|label|i\d+|half|bfloat|float|double|define|declare)\b"


@module_pass("llvm")
def parse_with_llvm(job: Job) -> None:
    handles = HandleSpaces()
    names = [source_name(library) or f"<library {count}>" for count, library in enumerate(job.options.link, 1)]
    inputs = [_Input(job.input.source, None), *map(_Input, job.options.link, names)]
    triple = _statement(_TRIPLE, inputs[0].text)
    pointer_bits = job.profile.target.pointer_bits_for(triple[1].decode(errors="replace") if triple else "")
    layout = native_layout(pointer_bits or 64)
    for one in inputs:
        one.prepare(layout, handles)
    while (answer := _ask_llvm(job.options, inputs, layout)).refused_by:
        inputs[answer.culprit].repair(answer)
    job.diagnostics.warnings += [warning for one in inputs for warning in one.warnings()]
    job.input.handle_types = handles.types
    source = job.input.source  # if it is a `str` with line breaks, it serves as it is, which saves a copy
    job.input.given_text = source if isinstance(source, str) and "\n" in source else inputs[0].text
    job.input.text = job.input.printed_text = answer.text


def _ask_llvm(options: Options, inputs: list[_Input], layout: str) -> Answer:
    request = Request([one.data for one in inputs], int(options.opt_level), layout, options.entries)
    if not options.isolate:
        with ExitStack() as cleanup:
            return worker.canonicalize(request, cleanup)
    try:
        return WORKER.canonicalize(request)
    except CompileError as failure:
        if failure.diagnostics[0].code == "llvm-crash" and any(_nesting(one.text) > limits.NESTING for one in inputs):
            raise limits.too_deep() from None  # LLVM's parser has run out of stack
        raise


def _nesting(text: bytes) -> int:
    brackets = re.sub(rb'"[^"]*"|;.*|[^][(){}<>";]+', b"", text)
    return max(accumulate(1 if bracket in b"[({<" else -1 for bracket in brackets), default=0)


class _Input:
    """`text` is as the user wrote it, or empty for bitcode; `data` is what LLVM gets to see."""

    def __init__(self, source: object, name: str | None) -> None:
        self.name = name
        self._with_debug_info: Answer | None = None  # the refusal that made us drop it
        with self._naming_errors():
            self.data = load(source)
        self.text = b"" if self.data.startswith(worker.BITCODE_MAGIC) else self.data

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except CompileError as failure:
            failure.locate(file=self.name)
            raise

    def prepare(self, layout: str, handles: HandleSpaces) -> None:
        if self.text:
            self.data = handles.mark(_with_layout(_in_ascii(self.text), layout))
        else:
            from spirvgen.frontend.llvm.compat import bitcode

            self.data = bitcode.adapt(self.data, handles)

    def repair(self, answer: Answer) -> None:
        """Change `data` by the mildest edit that may help, or raise. No edit changes its own result, so this ends."""
        for before, after, is_lossy in self._edits(answer):
            if after != before:
                self.data, self._with_debug_info = after, answer if is_lossy else self._with_debug_info
                return
        with self._naming_errors():
            # An error in what our own edit has left is no use to anybody.
            raise _refusal(self._with_debug_info or answer if answer.refused_by == "parser" else answer, self.text)

    def warnings(self) -> Iterator[Diagnostic]:
        if self._with_debug_info:
            cause = _refusal(self._with_debug_info, self.text).diagnostics[0].message
            message = f"the debug info is dropped, because LLVM refuses it: {cause}"
            yield Diagnostic("debug-info", message, severity="warning", file=self.name)

    def _edits(self, answer: Answer) -> Iterator[tuple[bytes, bytes, bool]]:
        from spirvgen.frontend.llvm.compat import bitcode, respelling  # which most inputs never need

        if answer.refused_by == "linker":
            return
        if self.data.startswith(worker.BITCODE_MAGIC) and not answer.text:
            yield self.data, bitcode.loosen_matrix_accesses(self.data), False
            return
        text = answer.text if self.data.startswith(worker.BITCODE_MAGIC) else self.data.decode()
        if answer.refused_by == "parser":
            yield text.encode(), respelling.respell(text).encode(), False
        if re.search("of a matrix operation|Stride must be", answer.reason):  # the matrix stage says where, and why
            yield text.encode(), worker.hide_intrinsics(text, "llvm.matrix.").encode(), False
        if "does not permit calls" in answer.reason:  # older clangs give the call of a kernel its convention
            yield text.encode(), re.sub(r'("[^"]*")|(?<= call) \w+_kernel\b', r"\1", text).encode(), False
        if "invalid retained nodes" in answer.reason:  # LLVM 23 keeps types and static variables there too
            yield text.encode(), re.sub(r", retainedNodes: !\d+", "", text).encode(), False
        yield text.encode(), respelling.drop_debug_info(text).encode(), True


def _in_ascii(text: bytes) -> bytes:
    """Other bytes can only be in a string, where an escape means the same, or in a comment."""
    return text if text.isascii() else re.sub(rb"[\x80-\xff]", lambda found: b"\\%02X" % found[0][0], text)


def _statement(pattern: re.Pattern[bytes], text: bytes) -> re.Match[bytes] | None:
    """The first match that is not in a comment."""
    matches = pattern.finditer(text)
    return next((one for one in matches if b";" not in text[text.rfind(b"\n", 0, one.start()) + 1 : one.start()]), None)


def _with_layout(text: bytes, layout: str) -> bytes:
    """LLVM fills in missing alignments as it parses, and its default layout aligns `i64` to 4."""
    stated = _statement(_LAYOUT, text)
    if stated is None:
        return b'target datalayout = "%s" %s' % (layout.encode(), text)  # on the first line, so that no line moves
    return text if stated[1] else text[: stated.start(1)] + layout.encode() + text[stated.end(1) :]


def _refusal(answer: Answer, text: bytes) -> CompileError:
    if answer.refused_by == "linker":
        return error("link", f"LLVM can't link the libraries: {answer.reason.strip()}")
    if answer.refused_by == "verifier":
        return _complaints(answer, text)
    found = re.search(_PARSE_ERROR, answer.reason)
    if found is None:
        fix = "if it is whole, it may be from a later LLVM: give its text instead"
        return error("invalid-ir", f"LLVM can't read the bitcode: {answer.reason.strip().rpartition(chr(10))[2]}", fix)
    failure = error("syntax", found[3])
    if text:
        line = b"".join(text.split(b"\n", int(found[1]))[int(found[1]) - 1 :][:1]).rstrip().decode(errors="replace")
        column = int(found[2]) if line == found[4].rstrip() else None  # unless we have edited the line
        failure.locate(line=int(found[1]), column=column, instruction=line.strip())
    return other_language(text) or failure


def _complaints(answer: Answer, text: bytes) -> CompileError:
    from spirvgen.frontend.llvm.places import Places

    complaints: list[Diagnostic] = []
    for line in answer.reason.split("\n"):
        if not complaints or not re.match(_VALUE_LINE, line):
            complaints.append(Diagnostic("invalid-ir", line.strip().rstrip("!")))
        elif line.strip():
            complaints[-1] = complaints[-1].at(instruction=line.strip())
    return CompileError(*map(Places(text, answer.text).locate, dict.fromkeys(complaints)))
