"""All our use of LLVM: bytes in, canonical text or a refusal out.

This file runs as the worker process, so it imports nothing from spirvgen.
"""

from __future__ import annotations

import gc
import marshal
import os
import re
import signal
import sys
import threading
import time
from contextlib import ExitStack, suppress
from typing import IO, Any, Final, NamedTuple

BITCODE_MAGIC: Final = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
GREETING: Final = b"\0LLVM is ready\0"  # what comes before it was printed by Python's start-up
OUT_OF_TIME: Final = b"out of time"  # last words, since a host that ignores SIGCHLD gets no exit status
_LARGE: Final = 4 << 20  # bytes of IR
# Clang calls these on any address space, but LLVM's verifier allows only 0: they go through it under another name.
MATRIX_ACCESS: Final = "llvm.matrix.column.major."
HIDDEN_MATRIX_ACCESS: Final = "LLVM.matrix.column.major."
_HISTOGRAM: Final = "llvm.experimental.vector.histogram."
_ASSEMBLY_CALL: Final = re.compile(r'^(  .* asm sideeffect (?:\w+ )*"[^"]*", "[^"]*"\(.*\))(?=( #\d+)?(, !|$))', re.M)
_NAME: Final = r'@(?:"[^"]*"|[-\w$.]+)'


class Request(NamedTuple):
    sources: list[bytes]  # the module, then the libraries to link to it
    opt_level: int
    layout: str  # for a module that states none
    entries: tuple[str, ...] = ()  # the functions that are to be kernels, whatever the module says

    @property
    def size(self) -> int:
        return sum(map(len, self.sources))


class Answer(NamedTuple):
    text: str  # the module; if the verifier refused one, that one
    refused_by: str = ""  # "parser", "verifier" or "linker"
    reason: str = ""
    culprit: int = 0  # which of the sources


def canonicalize(request: Request, cleanup: ExitStack) -> Answer:
    """What LLVM holds is freed by `cleanup`, which the answer need not wait for."""
    import llvmlite.binding as llvm

    # A fresh context, since a shared one renames structs. It is closed after its modules, or LLVM crashes.
    context = cleanup.enter_context(llvm.create_context())
    modules: list[Any] = []
    step, culprit = "", 0
    try:
        for culprit, source in enumerate(request.sources):
            step = "parser"
            modules.append(_parse(llvm, source, context))
            cleanup.callback(modules[-1].close)
            step = "verifier"
            modules[culprit].verify()
        module, *libraries = modules
        if libraries or request.opt_level:
            module.data_layout = module.data_layout or request.layout
        if libraries:
            step, culprit = "linker", 0
            _link(llvm, module, libraries)
            context = cleanup.enter_context(llvm.create_context())
            module = cleanup.enter_context(_parse(llvm, _in_one_convention(module), context))
    except (RuntimeError, UnicodeDecodeError) as refusal:  # LLVM's own message may not decode
        reason = refusal.object.decode(errors="replace") if isinstance(refusal, UnicodeError) else str(refusal)
        text = _print(modules[-1]) if step == "verifier" else ""
        return Answer(text, step, _unhidden(reason), culprit)
    if request.entries:
        module = _reached_from(request.entries, llvm, module, context, cleanup)
    if request.opt_level:
        module = _optimized(llvm, module, request, cleanup)
    return Answer(_print(module))


def _parse(llvm: Any, source: bytes, context: Any) -> Any:
    if not source.startswith(BITCODE_MAGIC):
        return llvm.parse_assembly(_hide_matrix_accesses(source.decode()), context)
    if MATRIX_ACCESS.encode() not in source.lower():
        return llvm.parse_bitcode(source, context)
    with llvm.create_context() as scratch, llvm.parse_bitcode(source, scratch) as module:
        return llvm.parse_assembly(_hide_matrix_accesses(_print(module)), context)


def _hide_matrix_accesses(text: str) -> str:
    if MATRIX_ACCESS not in text or not re.search(rf"{MATRIX_ACCESS}.*(addrspace|\.\.\.)", text):
        return text
    return hide_intrinsics(text, MATRIX_ACCESS)


def hide_intrinsics(text: str, prefix: str) -> str:
    """LLVM takes them for ordinary functions, until the module is printed."""
    text = re.sub(rf"declare .*{prefix}.*", lambda found: found[0].replace(" immarg", ""), text)
    return re.sub(rf'(@"?)(?={prefix})llvm', r"\1LLVM", text)


def _unhidden(text: str) -> str:
    for prefix in ("llvm.matrix.", _HISTOGRAM) if "@LLVM." in text else ():
        text = text.replace(f"@LLVM{prefix[4:]}", f"@{prefix}")
    return text


def _print(module: Any) -> str:
    module.name = ""  # LLVM doesn't escape it
    try:
        text = str(module)
    except UnicodeDecodeError as undecoded:  # nor the name of a garbage collector
        text = undecoded.object.decode(errors="replace")
    return _unhidden(text)


def _definitions(module: Any) -> list[Any]:
    return [symbol for symbol in (*module.functions, *module.global_variables) if not symbol.is_declaration]


def _link(llvm: Any, module: Any, libraries: list[Any]) -> None:
    """Bring in what `module` uses, as internal symbols. The first definition of a name wins."""
    own = {symbol.name for symbol in _definitions(module)}
    joined, *others = libraries
    for library in libraries:
        if _pointer_bits(library) not in (None, _pointer_bits(module)):
            raise RuntimeError(f"a library has {_pointer_bits(library)}-bit pointers, and the module has not")
        if type := _laid_out_otherwise(llvm, library, module.data_layout):
            raise RuntimeError(f"a library has {type} in a struct, and its data layout and the module's differ on that")
        library.triple, library.data_layout = module.triple, module.data_layout
        for symbol in _definitions(library):
            if symbol.name in ("llvm.used", "llvm.compiler.used"):
                symbol.name, symbol.linkage = "", "private"
        _set_linkage(_definitions(library), "weak_any")
    for library in others:  # among themselves first, since they may use each other in any order
        joined.link_in(library)
    _set_linkage(_definitions(joined), "linkonce_any")  # which the linker takes only on demand
    module.link_in(joined)
    _set_linkage([symbol for symbol in _definitions(module) if symbol.name not in own], "internal")


def _pointer_bits(module: Any) -> int | None:
    stated = re.search(r"(?:^|-)p0?:(\d+)", module.data_layout)
    return int(stated[1]) if stated else 64 if module.data_layout else None


def _laid_out_otherwise(llvm: Any, library: Any, layout: str) -> str | None:
    """A member of the library's structs that would move under `layout`, away from the offsets in its code."""
    if library.data_layout in ("", layout):
        return None
    members = re.sub(r'%(?:"[^"]*"|[-\w$.]+)|"[^"]*"', "", " ".join(map(str, library.struct_types)))
    types: list[str] = sorted(set(re.findall(r"<\d+ x \w+>|\bi\d+|ptr addrspace\(\d+\)|double|fp128", members)))
    with (
        llvm.create_context() as context,
        llvm.parse_assembly(
            "".join(f"@{n} = external global {type}\n" for n, type in enumerate(types)), context
        ) as probe,
        llvm.create_target_data(library.data_layout) as theirs,
        llvm.create_target_data(layout) as ours,
    ):
        for name, variable in zip(types, probe.global_variables, strict=True):
            type = variable.global_value_type
            if len({(data.get_abi_size(type), data.get_abi_alignment(type)) for data in (theirs, ours)}) > 1:
                return name
    return None


def _set_linkage(symbols: list[Any], linkage: str) -> None:
    for symbol in symbols:
        if symbol.linkage.name not in ("internal", "private", "appending"):
            symbol.linkage = linkage


def _in_one_convention(module: Any) -> bytes:
    """Front ends differ on whether a function is `spir_func`, and the optimizer deletes a call that disagrees."""
    return re.sub(r'("[^"]*")| spir_func(?= )', r"\1", _print(module)).encode()


def _reached_from(entries: tuple[str, ...], llvm: Any, module: Any, context: Any, cleanup: ExitStack) -> Any:
    """No other body is printed or read. The linker picks them, since a pass would leak."""
    try:
        roots = [module.get_function(name) for name in entries]
    except (NameError, UnicodeError):  # the error is to name the functions that there are
        return module
    if any(root.is_declaration for root in roots):
        return module
    _set_linkage([function for function in module.functions if not function.is_declaration], "internal")
    for root in roots:
        root.linkage = "external"
    reached = cleanup.enter_context(llvm.parse_assembly("", context))
    reached.link_in(module)
    return reached


def _optimized(llvm: Any, module: Any, request: Request, cleanup: ExitStack) -> Any:
    text = _print(module)
    is_decorated = " !spirv.Decorations " in text  # as with a rounding mode, which LLVM would overlook or drop
    if is_decorated or _has_mismatched_call(text) or has_uneven_bitcast(text):
        return module
    # Numba doesn't mark its assembly, and LLVM would make one `activemask` of those in two branches.
    guarded = _ASSEMBLY_CALL.sub(r"\1 convergent", text) if " asm sideeffect " in text else text
    if _HISTOGRAM in text:  # its attributes say that it touches only what scalar pointers lead to
        guarded = hide_intrinsics(re.sub(rf"(@{_HISTOGRAM}.*\)) #\d+", r"\1", guarded), _HISTOGRAM)
    if guarded != text:
        module = cleanup.enter_context(_parse(llvm, guarded.encode(), cleanup.enter_context(llvm.create_context())))
    _optimize(llvm, module, request.opt_level, {*_possible_kernels(text), *request.entries})
    return module


def _conventions(text: str, start: str) -> list[tuple[str, list[str]]]:
    """The name of the function and its calling convention, if it has one, for each line that has `start`."""
    lines = re.findall(rf"{start} ([^@\n]*)({_NAME})\(", text)
    return [(name, re.findall(r"(?<!\S)(?:\w+_(?:kernel|func|device)|\w*cc\d*) ", words)) for words, name in lines]


def _has_mismatched_call(text: str) -> bool:
    """The optimizer deletes a call with another convention than its callee's, as any call of a kernel has."""
    defined = dict(_conventions(text, "\ndefine"))
    return any(defined.get(name, used) != used for name, used in _conventions(text, " (?:call|invoke)"))


def has_uneven_bitcast(text: str) -> bool:
    """LLVM folds a bitcast of vectors wrongly, or aborts, if neither number of lanes divides the other."""
    casts = re.findall(r"bitcast \(?<(\d+) x .*? to <(\d+) x ", text)
    return any(int(before) % int(after) and int(after) % int(before) for before, after in casts)


def _possible_kernels(text: str) -> list[str]:
    """The functions with a kernel's convention, and those that metadata names, as old NVVM IR does."""
    names = re.findall(rf"\n!\d+ = !\{{ptr [^@,\n]*({_NAME})", text)
    names += [name for name, convention in _conventions(text, "\ndefine") if "_kernel" in "".join(convention)]
    return [_unescaped(name[1:].strip('"')) for name in names]


def _unescaped(name: str) -> str:
    data = re.sub(rb"\\(?:\\|(..))", lambda found: bytes([int(found[1] or b"5C", 16)]), name.encode())
    return data.decode(errors="replace")


def _optimize(llvm: Any, module: Any, level: int, kernels: set[str]) -> None:
    for function in module.functions:
        name = ""
        with suppress(UnicodeDecodeError):
            name = function.name
        if name.lower().startswith("llvm."):
            continue
        if name in kernels and not function.is_declaration:
            function.linkage = "external"  # or LLVM may delete it, or change its arguments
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


# The process


def send(stream: IO[bytes], message: tuple[Any, ...]) -> None:
    data = marshal.dumps(tuple(message))
    size = len(data).to_bytes(8, "little")
    for part in (size, data) if len(data) > _LARGE else (size + data,):  # a second write is cheaper than a large copy
        pending = memoryview(part)
        while pending:
            pending = pending[stream.write(pending) :]
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """The next message. Raises EOFError if the other side has gone."""
    return marshal.loads(_read(stream, int.from_bytes(_read(stream, 8), "little")))


def _read(stream: Any, size: int) -> bytearray:
    data = bytearray(size)
    room = memoryview(data)
    while room:
        count = stream.readinto(room)
        if not count:
            raise EOFError
        room = room[count:]
    return data


class _Watchdog(threading.Thread):
    """Ends the process once it is late or has no parent, wherever LLVM is stuck."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.parent = os.getppid()
        self.deadline = float("inf")

    def run(self) -> None:
        while os.getppid() == self.parent and time.monotonic() < self.deadline:
            time.sleep(0.25)
        os.write(2, OUT_OF_TIME)
        os._exit(1)


def _set_limit(name: str, limit: int) -> None:
    with suppress(ImportError, ValueError, OSError):  # not every system has limits, and ours may be lower already
        import resource

        kind = getattr(resource, name)
        resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))


def _widen_pipe(descriptor: int) -> None:
    """Most modules then pass in one piece, without the two processes taking turns."""
    with suppress(ImportError, AttributeError, OSError):  # only Linux can, and it may refuse
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1 << 19)


def _give_memory_back(size: int) -> None:
    """After work on `size` bytes of IR. glibc would keep what that freed, though we may be idle for long."""
    if size > _LARGE:
        import ctypes

        with suppress(AttributeError, OSError, TypeError):
            ctypes.CDLL(None).malloc_trim(0)


def serve() -> None:
    """Answer requests until the parent closes the pipe, as it does by ending."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    watchdog = _Watchdog()
    watchdog.start()
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing that LLVM prints may get into an answer
    _set_limit("RLIMIT_CORE", 0)
    _widen_pipe(0)
    _widen_pipe(answers.fileno())
    gc.disable()  # loading is faster so
    import llvmlite.binding as llvm

    gc.freeze()
    gc.enable()
    # Otherwise IR with debug info that fails the verifier aborts inside the parser.
    llvm.set_option("spirvgen", "-disable-auto-upgrade-debug-info")
    answers.write(GREETING)
    answers.flush()
    while True:
        try:
            seconds, memory, *fields = receive(sys.stdin.buffer)
        except EOFError:
            os._exit(0)
        request = Request(*fields)
        _set_limit("RLIMIT_AS", memory)
        watchdog.deadline = time.monotonic() + seconds
        with ExitStack() as cleanup:
            answer = canonicalize(request, cleanup)
            watchdog.deadline = float("inf")
            send(answers, answer)
        size = request.size
        del fields, request, answer
        _give_memory_back(size)


if __name__ == "__main__":
    serve()
