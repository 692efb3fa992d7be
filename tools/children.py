"""A child process that answers requests, for work that may crash, hang or need another Python."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

_QUOTED_OUTPUT = 4000  # characters of a child's last words that an error repeats


class ChildFailed(Exception):
    """The child refused a request, took too long, or died."""


class Process:
    """Requests have a socket of their own, which printing can't disturb. Its descriptor ends the command line.

    The child works in a scratch folder, which is also its TMPDIR. `printed` and `complaints` hold what it wrote to its
    standard output and error during the latest request.
    """

    def __init__(self, command: Sequence[str | Path], environment: Mapping[str, str]) -> None:
        self.printed = self.complaints = ""
        self._scratch = tempfile.TemporaryDirectory(prefix="spirvgen-child-", ignore_cleanup_errors=True)
        scratch = Path(self._scratch.name)
        self._stdout, self._stderr = scratch / "stdout", scratch / "stderr"
        ours, theirs = socket.socketpair()
        with theirs, self._stdout.open("ab") as stdout, self._stderr.open("ab") as stderr:
            self._process = subprocess.Popen(
                [*command, str(theirs.fileno())],
                cwd=scratch,
                env={**environment, "TMPDIR": str(scratch)},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                pass_fds=[theirs.fileno()],
            )
        self._connection = Connection(ours.detach())

    def exchange(self, request: object, timeout: float) -> Any:
        """After an exception the process is of no more use."""
        try:
            self._connection.send(request)
            if self._connection.poll(timeout):
                return self._connection.recv()
            failure = f"timed out after {timeout:g} s"
        except (EOFError, ConnectionError):
            status = self._process.wait()
            failure = f"died of {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
        finally:
            self.printed = _drain(self._stdout)
            self.complaints = _drain(self._stderr)[-_QUOTED_OUTPUT:]
        raise ChildFailed(f"{failure}\n{self.complaints}".rstrip())

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()
        self._scratch.cleanup()


def _drain(log: Path) -> str:
    text = log.read_text(errors="replace")
    os.truncate(log, 0)
    return text
