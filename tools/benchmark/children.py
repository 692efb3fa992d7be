"""Call the functions of a file of jobs in a child process, which may have another Python, and which may crash.

This file is also the child's program. So it imports only the standard library: the child must find the spirvgen of
its own environment, and not the checkout's.
"""

from __future__ import annotations

import resource
import runpy
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar, cast

Answer = TypeVar("Answer")

_QUOTED_OUTPUT = 500  # characters of a child's last words that an error repeats


class ChildFailed(Exception):
    """A job raised an exception, took too long, or ended its process."""


class Child:
    """A process that stays warm between calls. It is started on first use, and again after it dies."""

    def __init__(self, python: Path | str, environment: Mapping[str, str], timeout: float = 300) -> None:
        self._python, self._environment, self._timeout = python, environment, timeout
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Child:
        self._scratch = tempfile.TemporaryDirectory(prefix="spirvgen-benchmark-", ignore_cleanup_errors=True)
        self._log = Path(self._scratch.name) / "output"
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()
        self._scratch.cleanup()

    def call(self, job: Callable[..., Answer], *arguments: object) -> Answer:
        process = self._process or self._start()
        try:
            self._connection.send((job.__code__.co_filename, job.__name__, arguments))
            if self._connection.poll(self._timeout):
                failure, answer = self._connection.recv()
                if failure:
                    raise ChildFailed(failure)
                return cast(Answer, answer)
            failure = f"took more than {self._timeout:g} s"
        except (EOFError, ConnectionError):
            last_words = self._log.read_text(errors="replace")[-_QUOTED_OUTPUT:]
            failure = f"ended with status {process.wait()}\n{last_words}".rstrip()
        self._stop()
        raise ChildFailed(failure)

    def _start(self) -> subprocess.Popen[bytes]:
        ours, theirs = socket.socketpair()
        with theirs, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [self._python, "-P", __file__, str(theirs.fileno())],
                cwd=self._scratch.name,
                env={**self._environment, "TMPDIR": self._scratch.name},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
            )
        self._connection = Connection(ours.detach())
        return self._process

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._connection.close()
            self._process = None


def _serve(connection: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    files: dict[str, dict[str, Any]] = {}
    while True:
        try:
            file, name, arguments = connection.recv()
        except EOFError:
            return
        if file not in files:
            files[file] = runpy.run_path(file)
        try:
            connection.send(("", files[file][name](*arguments)))
        except Exception as error:
            connection.send((f"{type(error).__name__}: {error}", None))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
