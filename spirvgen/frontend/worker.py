"""All our use of LLVM: bytes in, canonical text or an error out.

This file runs as the worker process, so it imports nothing from spirvgen.
"""

from __future__ import annotations

import faulthandler
import marshal
import os
import re
import signal
import sys
from typing import IO, Any, Final

BITCODE_MAGIC: Final = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
TIME_LIMIT_SECONDS: Final = 300
# Clang calls these on any address space, but LLVM's verifier allows only 0: they go through it under another name.
_MATRIX_ACCESS: Final = "@llvm.matrix.column.major."
_HIDDEN_MATRIX_ACCESS: Final = "@LLVM.matrix.column.major."


def send(stream: IO[bytes], message: tuple[Any, ...]) -> None:
    data = marshal.dumps(message)
    pending = memoryview(len(data).to_bytes(8, "little") + data)
    while pending:
        pending = pending[stream.write(pending) :]
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """The next message. Raises EOFError if the other side has gone."""
    return marshal.loads(_read(stream, int.from_bytes(_read(stream, 8), "little")))


def _read(stream: IO[bytes], size: int) -> bytes:
    chunks = []
    while size:
        chunks.append(stream.read(size))
        if not chunks[-1]:
            raise EOFError
        size -= len(chunks[-1])
    return b"".join(chunks)


def canonicalize(source: bytes, opt_level: int, layout: str) -> tuple[bool, str]:
    """Whether LLVM accepts `source`, and the module's text or the reason why not."""
    import llvmlite.binding as llvm

    # A fresh context, since a shared one renames structs. It is closed after its module, or LLVM crashes.
    with llvm.create_context() as context:
        try:
            with _parse(llvm, source, context) as module:
                module.verify()
                if opt_level:
                    module.data_layout = module.data_layout or layout
                    _optimize(llvm, module, opt_level)
                return True, str(module).replace(_HIDDEN_MATRIX_ACCESS, _MATRIX_ACCESS)
        except RuntimeError as refusal:
            return False, str(refusal)
        except UnicodeDecodeError as undecoded:  # of LLVM's own message
            return False, undecoded.object.decode(errors="replace")


def _parse(llvm: Any, source: bytes, context: Any) -> Any:
    if not source.startswith(BITCODE_MAGIC):
        return llvm.parse_assembly(_hide_matrix_accesses(source.decode()), context)
    if _MATRIX_ACCESS[1:].encode() not in source:
        return llvm.parse_bitcode(source, context)
    with llvm.create_context() as scratch, llvm.parse_bitcode(source, scratch) as module:
        return llvm.parse_assembly(_hide_matrix_accesses(str(module)), context)


def _hide_matrix_accesses(text: str) -> str:
    if _MATRIX_ACCESS not in text or not re.search(rf"{_MATRIX_ACCESS}.*addrspace", text):
        return text
    text = re.sub(rf"declare .*{_MATRIX_ACCESS}.*", lambda found: found[0].replace(" immarg", ""), text)
    return text.replace(_MATRIX_ACCESS, _HIDDEN_MATRIX_ACCESS)


def _optimize(llvm: Any, module: Any, level: int) -> None:
    for function in module.functions:
        if not function.name.startswith("llvm."):
            # Hand-built IR often leaves these out; LLVM would then duplicate a barrier, or turn printf into puts.
            function.add_function_attribute("convergent")
            if function.is_declaration:
                function.add_function_attribute("nobuiltin")
    with (
        llvm.create_pipeline_tuning_options(speed_level=level) as tuning,
        llvm.create_pass_builder(None, tuning) as builder,
        builder.getModulePassManager() as passes,
    ):
        passes.run(module, builder)


def serve() -> None:
    """Answer requests until the parent closes the pipe, as it does by ending."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing that LLVM prints may get into an answer
    import llvmlite.binding as llvm

    # Otherwise IR with debug info that fails the verifier aborts inside the parser.
    llvm.set_option("spirvgen", "-disable-auto-upgrade-debug-info")
    while True:
        try:
            request = receive(sys.stdin.buffer)
        except EOFError:
            return
        faulthandler.dump_traceback_later(TIME_LIMIT_SECONDS, exit=True)
        answer = canonicalize(*request)
        faulthandler.cancel_dump_traceback_later()
        send(answers, answer)


if __name__ == "__main__":
    serve()
