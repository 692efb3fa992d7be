"""The `spirvgen` command."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Final

import spirvgen
from spirvgen.cli.arguments import STANDARD_STREAM, compile_keywords, parse_arguments
from spirvgen.cli.outputs import plan_outputs, write_output
from spirvgen.diagnostics import CompileError, InternalError, UsageError, usage_error

_EXIT_STATUSES: Final = {CompileError: 1, UsageError: 2, InternalError: 70}
_INTERRUPTED: Final = 130

Outcome = spirvgen.Result | CompileError


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(parse_arguments(argv))
    except SystemExit as stop:  # argparse's way to end, after --help too
        return int(stop.code or 0)
    except CompileError as failure:
        return _report(failure)
    except KeyboardInterrupt:
        return _INTERRUPTED


def _run(arguments: argparse.Namespace) -> int:
    """A batch goes on past a failure, and ends with the worst status."""
    keywords, as_text = compile_keywords(arguments), arguments.filetype == "asm"
    outputs = plan_outputs(arguments.inputs, arguments.output, ".spvasm" if as_text else ".spv")
    if None in outputs and not as_text and sys.stdout.isatty():
        raise usage_error("a binary module is not for a terminal", "add -S, or -o FILE")
    sources = [sys.stdin.buffer.read() if name == STANDARD_STREAM else Path(name) for name in arguments.inputs]
    status = 0
    for name, output, outcome in zip(
        arguments.inputs, outputs, _compile_all(sources, keywords, arguments.jobs), strict=True
    ):
        try:
            if isinstance(outcome, CompileError):
                raise outcome
            _print(outcome.warnings + outcome.remarks)
            if arguments.time_passes:
                _print(f"{seconds * 1000:9.3f} ms  {step}" for step, seconds in outcome.timings.items())
            write_output(output, outcome.disassemble().encode(errors="surrogateescape") if as_text else outcome.binary)
        except CompileError as failure:
            failure.locate(file="<stdin>" if name == STANDARD_STREAM else name)
            status = max(status, _report(failure))
    return status


def _compile_all(sources: list[bytes | Path], keywords: dict[str, Any], jobs: int) -> Iterator[Outcome]:
    if jobs == 1 or len(sources) == 1:
        yield from map(partial(_compile_one, keywords), sources)
        return
    from concurrent.futures import ProcessPoolExecutor  # slow to import, and most runs have one input

    pool = ProcessPoolExecutor(min(jobs, len(sources)))
    try:
        yield from pool.map(partial(_compile_one, keywords), sources)
    finally:
        pool.shutdown(cancel_futures=True)


def _compile_one(keywords: dict[str, Any], source: bytes | Path) -> Outcome:
    try:
        return spirvgen.compile(source, **keywords)
    except CompileError as failure:
        return failure


def _report(failure: CompileError) -> int:
    _print(failure.diagnostics)
    return _EXIT_STATUSES[type(failure)]


def _print(lines: Iterable[object]) -> None:
    for line in lines:
        print(line, file=sys.stderr)
