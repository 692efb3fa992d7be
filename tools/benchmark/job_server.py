"""The program of a `children.Child`.

It imports only the standard library: the child must find the spirvgen of its own environment, and not the checkout's.
"""

from __future__ import annotations

import resource
import runpy
import sys
from multiprocessing.connection import Connection
from typing import Any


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
