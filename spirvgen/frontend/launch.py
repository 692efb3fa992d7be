"""Starting the process that runs LLVM. This file imports as little as it can, since the command waits for it."""

from __future__ import annotations

import os
import subprocess
import sys
from contextlib import suppress

SCRIPT = os.path.join(os.path.dirname(__file__), "worker.py")


class Launch:
    """A new process, and the file that takes what it prints."""

    def __init__(self) -> None:
        if hasattr(os, "memfd_create"):
            self.log = open(os.memfd_create("llvm"), "w+b")  # noqa: SIM115 (its owner closes it)
        else:
            import tempfile

            self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", SCRIPT],
            bufsize=0,  # so that a forked child has nothing to flush into our pipe
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(str(folder) for folder in sys.path if folder)},
            start_new_session=True,  # out of the reach of Ctrl-C, even while it starts
        )


waiting: list[Launch] = []  # for `isolation` to take over


def ahead_of_time() -> None:
    with suppress(OSError):  # the next attempt reports it
        waiting.append(Launch())
