"""The format of a file test: a `.ll` file says in its comments how to compile it and what must come of it.

; RUN: options [| PREFIX,...]   one run of spirvgen; the default is no options, and the prefix CHECK
; PREFIX: pattern               FileCheck lines (also -NEXT, -DAG, -NOT and so on) for that run's -S output
; PREFIX-ERROR: text            that run exits with 1, has this text on stderr and writes nothing
; expect: hex words             what main_kernel leaves in `out` on each driver, for each run that compiles; a run
                                with no options is for all three drivers, and any other for its own API's
; PREFIX-SKIP: pocl,intel: why  these drivers can't execute that run

`main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in)` runs in one work-item. Both buffers hold 64 words of 32 bits:
`in[i]` is `i * 2654435761 + 12345`, and `out` starts at zero. The expect lines may leave off trailing zeros.
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tools.drivers import VULKAN, Launch

BUFFER_WORDS = 64
_GIVEN = (np.arange(BUFFER_WORDS, dtype=np.uint64) * 2654435761 + 12345).astype(np.uint32)
LAUNCH = Launch("main_kernel", [np.zeros_like(_GIVEN), _GIVEN])

DIRECTIVE = re.compile(r"^[^;\n]*;+[ \t]*([A-Z][A-Z0-9_-]*|expect)(?:\{LITERAL\})?:(.*)", re.MULTILINE)
FILECHECK_SUFFIX = r"(-(NEXT|SAME|EMPTY|NOT|DAG|LABEL|COUNT-\d+))?"


@dataclass
class Run:
    """One RUN line, and the directives of its file as (name, text)."""

    path: Path
    options: list[str]
    prefixes: list[str]
    directives: list[tuple[str, str]]

    def texts(self, suffix):
        """The texts of the directives whose name is one of this run's prefixes and then the pattern `suffix`."""
        pattern = f"({'|'.join(map(re.escape, self.prefixes))}){suffix}"
        return [text for name, text in self.directives if re.fullmatch(pattern, name)]

    @property
    def checks(self):
        return self.texts(FILECHECK_SUFFIX)

    @property
    def errors(self):
        return self.texts("-ERROR")

    @property
    def expected(self):
        """All the words of `out`, or None if this run isn't executed."""
        lines = [text for name, text in self.directives if name == "expect"]
        words = [int(word, 16) for word in " ".join(lines).split()]
        return words + [0] * (BUFFER_WORDS - len(words)) if lines and not self.errors else None

    def is_executed_on(self, driver):
        is_for_vulkan = any("vulkan" in option for option in self.options)
        return self.expected is not None and (not self.options or is_for_vulkan == (driver == VULKAN))

    def reason_to_skip(self, driver):
        lines = (line.partition(":") for line in self.texts("-SKIP"))
        return next((reason.strip() for names, _, reason in lines if driver in names.replace(",", " ").split()), None)


def read_runs(path):
    directives = [(name, text.strip()) for name, text in DIRECTIVE.findall(path.read_text("utf-8", "replace"))]
    runs = []
    for line in [text for name, text in directives if name == "RUN"] or [""]:
        options, _, prefixes = line.partition("|")
        runs.append(Run(path, shlex.split(options), prefixes.replace(",", " ").split() or ["CHECK"], directives))
    return runs


def flaws(runs):
    """The ways in which a file checks less than it seems to."""
    prefixes = "|".join(re.escape(prefix) for run in runs for prefix in run.prefixes)
    known = re.compile(f"RUN|COM|expect|({prefixes})({FILECHECK_SUFFIX}|-ERROR|-SKIP)")
    found = [f"no run uses {name}" for name, _ in runs[0].directives if not known.fullmatch(name)]
    for number, run in enumerate(runs, 1):
        if not (run.checks or any(run.errors) or run.expected is not None):
            found.append(f"run {number} checks nothing")
        if run.checks and run.errors:
            found.append(f"run {number} must fail, so it has no output for its FileCheck lines")
    return found
