"""Starting the process that runs LLVM. This file imports as little as it can, since the command waits for it."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

SCRIPT = os.path.join(os.path.dirname(__file__), "worker.py")
_MARK = "SPIRVGEN_WORKER"  # in a worker's environment, so that whatever was started starts no worker in turn


class Launch:
    """A new process, and the file that takes what it prints. Raises an OSError that says why there can be none."""

    def __init__(self) -> None:
        command = [_interpreter(), "-P", SCRIPT]
        import_path = os.pathsep.join(str(folder) for folder in sys.path if folder)
        with _standard_descriptors_taken():
            # A buffer has a lock, which a forked child could inherit from a thread that it doesn't have.
            if hasattr(os, "memfd_create"):
                self.log = open(os.memfd_create("llvm"), "w+b", buffering=0)  # noqa: SIM115 (its owner closes it)
            else:
                import tempfile

                self.log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            try:
                self.process = subprocess.Popen(
                    command,
                    bufsize=0,  # so that a forked child has nothing to flush into our pipe
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self.log,
                    env=os.environ | {"PYTHONPATH": import_path, _MARK: "1"},
                    start_new_session=True,  # out of the reach of Ctrl-C, even while it starts
                )
            except BaseException:
                self.log.close()
                raise


def _interpreter() -> str:
    """In a frozen program, or one that embeds Python, `sys.executable` may be the program itself."""
    if _MARK in os.environ:
        raise OSError("this process was itself started to run LLVM")
    if getattr(sys, "frozen", False):
        raise OSError("this program is frozen, so it has no Python to start")
    installed = os.path.join("bin", "python{}.{}".format(*sys.version_info))
    for path in (sys.executable or "", *(os.path.join(top, installed) for top in (sys.exec_prefix, sys.base_prefix))):
        name = os.path.basename(os.path.realpath(path))
        if re.fullmatch(r"(?i)python[\d.]*[a-z]{0,2}(\.exe)?", name) and os.path.isfile(path):
            return path
    raise OSError(f"sys.executable is {sys.executable!r}, which is no Python, and {sys.exec_prefix} has none either")


@contextmanager
def _standard_descriptors_taken() -> Iterator[None]:
    """If the host has closed one, a pipe of ours would get its number, and with it whatever the host prints."""
    taken = [os.open(os.devnull, os.O_RDONLY) for _ in range(3)]
    try:
        yield
    finally:
        for descriptor in taken:
            os.close(descriptor)


waiting: list[Launch] = []  # for `isolation` to take over


def ahead_of_time() -> None:
    with suppress(OSError):  # the next attempt reports it
        waiting.append(Launch())
