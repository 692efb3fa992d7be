"""What the command says on standard error: diagnostics, as text or JSON, and the progress of a batch."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterable, Mapping
from typing import Final

from spirvgen.diagnostics import Diagnostic

_QUIET_SECONDS: Final = 1.0  # a shorter batch shows no progress


class Reporter:
    def __init__(self) -> None:
        self.as_json = False
        self._start = time.monotonic()
        self._progress = ""  # what the terminal's last line shows

    def diagnostics(self, diagnostics: Iterable[Diagnostic], input: str | None = None) -> None:
        for diagnostic in diagnostics:
            diagnostic = diagnostic.at(file=input)
            self._line(json.dumps({"input": input, **vars(diagnostic)}) if self.as_json else str(diagnostic))

    def timings(self, timings: Mapping[str, float], input: str) -> None:
        if self.as_json:
            self._line(json.dumps({"input": input, "timings": timings}))
        else:
            for step, seconds in timings.items():
                self._line(f"{seconds * 1000:9.3f} ms  {step}")

    def progress(self, done: int, failed: int, total: int) -> None:
        self.clear_progress()
        if (
            done < total
            and not self.as_json
            and sys.stderr.isatty()
            and time.monotonic() - self._start > _QUIET_SECONDS
        ):
            self._progress = f"{done} of {total} done" + f", {failed} failed" * bool(failed)
            print(self._progress, end="", file=sys.stderr, flush=True)

    def clear_progress(self) -> None:
        if self._progress:
            print(f"\r{' ' * len(self._progress)}\r", end="", file=sys.stderr, flush=True)
            self._progress = ""

    def _line(self, text: str) -> None:
        self.clear_progress()
        print(text, file=sys.stderr)
