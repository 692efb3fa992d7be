"""Call the functions of a file of jobs in a child process, which may have another Python, and which may crash."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar, cast

from tools.children import ChildFailed, Process

Answer = TypeVar("Answer")


class Child:
    """A process that stays warm between calls. It is started on first use, and again after it dies."""

    def __init__(self, python: Path | str, environment: Mapping[str, str], timeout: float = 300) -> None:
        self._command = [python, "-P", Path(__file__).with_name("job_server.py")]
        self._environment, self._timeout = environment, timeout
        self._process: Process | None = None

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()

    def call(self, job: Callable[..., Answer], *arguments: object) -> Answer:
        self._process = self._process or Process(self._command, self._environment)
        try:
            failure, answer = self._process.exchange((job.__code__.co_filename, job.__name__, arguments), self._timeout)
        except ChildFailed:
            self._stop()
            raise
        if failure:
            raise ChildFailed(failure)
        return cast(Answer, answer)

    def _stop(self) -> None:
        if self._process:
            self._process.stop()
            self._process = None
