"""The long-lived worker process that runs LLVM, so that LLVM can neither abort the caller nor share its options."""

from __future__ import annotations

import atexit
import os
import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Final

from spirvgen.diagnostics import CompileError, Diagnostic, UsageError, error
from spirvgen.frontend import limits
from spirvgen.frontend.llvm import launch, worker
from spirvgen.frontend.llvm.worker import Answer, Request

_OPTIMIZER_RUNS: Final = 200  # of one process: each leaks
_OUT_OF_MEMORY: Final = r"out of memory|bad_alloc|length_error|MemoryError|Allocation failed"

_OWN_FAULTS: Final = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP")  # other signals come from outside


class _Died(Exception):
    """The process ended within its limits. The argument is the error to raise if the next one does so too."""


@contextmanager
def _sigpipe_held_back() -> Iterator[None]:
    """Writing to a dead worker raises SIGPIPE in this thread, which would end a host that doesn't ignore it."""
    if not hasattr(signal, "SIGPIPE"):
        yield
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
    try:
        yield
    finally:
        if signal.SIGPIPE in signal.sigpending():
            signal.sigwait([signal.SIGPIPE])
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _Process:
    def __init__(self) -> None:
        try:
            started = launch.waiting.pop() if launch.waiting else launch.Launch()
        except OSError as failure:
            raise _cannot_start(str(failure)) from None
        self._process, self._log = started.process, started.log
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        self._is_ready = False
        self._optimizer_runs = 0

    @property
    def is_usable(self) -> bool:
        return self._process.poll() is None and self._optimizer_runs < _OPTIMIZER_RUNS

    def ask(self, request: Request) -> Answer:
        memory = limits.LLVM_MEMORY + limits.LLVM_MEMORY_PER_BYTE * request.size
        self._optimizer_runs += bool(request.opt_level)
        try:
            self._await_greeting()
            self._log.seek(0)
            self._log.truncate()
            with _sigpipe_held_back():
                worker.send(self._requests, (limits.LLVM_SECONDS, memory, *request))
            return Answer(*worker.receive(self._answers))
        except (EOFError, BrokenPipeError):
            raise self._cause_of_death(memory) from None

    def _await_greeting(self) -> None:
        heard = b""
        while not self._is_ready:
            if not (more := self._answers.read(1 << 16)):
                raise EOFError
            heard = heard[-len(worker.GREETING) :] + more
            self._is_ready = heard.endswith(worker.GREETING)

    def _cause_of_death(self, memory: int) -> CompileError | _Died:
        status = self._process.wait()
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 2000))
        said = self._log.read().decode(errors="replace").strip()
        last_words = re.sub(r".*: (?=Assertion)", "", said.rpartition("\n")[2])
        how = signal.strsignal(-status) if status < 0 else f"it ended with status {status}"
        if status < 0 and all(-status != getattr(signal, name) for name in _OWN_FAULTS):
            message = f"the process that runs LLVM was killed from outside, twice in a row (signal {-status}, {how})"
            return _Died(error("limit", message, "see whether the system or the container is out of memory"))
        if not self._is_ready:
            return _Died(_cannot_start(last_words or f"{how}"))
        if said.endswith(worker.OUT_OF_TIME.decode()):
            return limits.exceeded("the time that LLVM takes on this input", limits.LLVM_SECONDS, "seconds")
        if re.search(_OUT_OF_MEMORY, said):
            return limits.exceeded("the memory that LLVM needs for this input", memory >> 20, "MiB")
        fix = "look for damaged bitcode, or an intrinsic that is declared wrongly"
        return _Died(error("llvm-crash", f"LLVM crashed on this input: {last_words or how}", fix))

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self.close()

    def close(self) -> None:
        self._process.poll()  # in a forked child, this tells `Popen` that the process isn't ours to wait for
        for stream in (self._requests, self._answers, self._log):
            stream.close()


def _cannot_start(cause: str) -> UsageError:
    fix = "let sys.executable name a Python that can import llvmlite, or pass isolate=False to run LLVM in this process"
    return UsageError(Diagnostic("missing-tool", f"the process that runs LLVM can't start: {cause}", fix))


class Worker:
    """Started on first use, and again after it dies or wears out."""

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._lock = threading.Lock()

    def start(self) -> None:
        """Let the process load LLVM while the caller does something else."""
        if self._process is None:
            with self._lock:
                self._process = self._process or _Process()

    def canonicalize(self, request: Request) -> Answer:
        """A death counts only if it happens again, since anyone may kill a process."""
        with self._lock:
            with suppress(_Died):
                return self._ask(request)
            try:
                return self._ask(request)
            except _Died as death:
                raise death.args[0] from None

    def _ask(self, request: Request) -> Answer:
        if self._process is None or not self._process.is_usable:
            self.stop()
            self._process = _Process()
        try:
            return self._process.ask(request)
        except BaseException:  # Ctrl-C too: the answer that is on its way must not reach the next caller
            self.stop()
            raise

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.stop()

    def disown(self) -> None:
        """After a fork, the process is the parent's, and the lock may be held by a thread that isn't here."""
        process, self._process, self._lock = self._process, None, threading.Lock()
        if process:
            process.close()


WORKER = Worker()
if launch.waiting:
    WORKER.start()
atexit.register(WORKER.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=WORKER.disown)
