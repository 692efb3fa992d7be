"""The long-lived worker process that runs LLVM, so that LLVM can neither abort the caller nor share its options."""

from __future__ import annotations

import atexit
import os
import subprocess
import sys
import tempfile
import threading

from spirvgen.diagnostics import error
from spirvgen.frontend import worker


class _Process:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `stop`)
        self._process = subprocess.Popen(
            [sys.executable, "-P", worker.__file__],
            bufsize=0,  # so that a forked child has nothing to flush into our pipe
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: tuple[bytes, int, str]) -> tuple[bool, str]:
        self._log.seek(0)
        self._log.truncate()
        try:
            worker.send(self._requests, request)
            answer: tuple[bool, str] = worker.receive(self._answers)
        except (EOFError, OSError):
            status = self._process.wait()
            self._log.seek(0)
            said = self._log.read(2000).decode(errors="replace").strip()
            cause = "ran out of time" if said.startswith("Timeout") else f"crashed (status {status})"
            raise error("llvm-crash", f"LLVM {cause} on this input" + (f": {said}" if said else "")) from None
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self.close()

    def close(self) -> None:
        for stream in (self._requests, self._answers, self._log):
            stream.close()


class Worker:
    """Started on first use, and again after it dies."""

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._lock = threading.Lock()

    def canonicalize(self, source: bytes, opt_level: int, layout: str) -> tuple[bool, str]:
        with self._lock:
            if self._process is None or not self._process.is_alive:
                self.stop()
                self._process = _Process()
            try:
                return self._process.ask((source, opt_level, layout))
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
atexit.register(WORKER.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=WORKER.disown)
