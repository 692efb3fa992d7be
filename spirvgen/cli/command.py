"""One run of the command: its inputs, their outcomes and its exit status."""

from __future__ import annotations

import argparse
import signal
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Final

import spirvgen
from spirvgen.cli.arguments import STANDARD_STREAM, File, compile_keywords, parse_arguments, wants_json
from spirvgen.cli.outputs import Outputs, plan_outputs, write_outputs
from spirvgen.cli.reporting import Reporter
from spirvgen.diagnostics import CompileError, InternalError, UsageError, error, usage_error
from spirvgen.frontend import limits

_EXIT_STATUSES: Final = {CompileError: 1, UsageError: 2, InternalError: 70}

Outcome = spirvgen.Result | CompileError


def run(argv: Sequence[str] | None) -> int:
    words, reporter = sys.argv[1:] if argv is None else argv, Reporter()
    reporter.as_json = wants_json(words)
    try:
        return _run(parse_arguments(words), reporter)
    except SystemExit as stop:  # argparse's way to end, after --help too
        return int(stop.code or 0)
    except CompileError as failure:
        reporter.diagnostics(failure.diagnostics)
        return _EXIT_STATUSES[type(failure)]
    finally:
        reporter.clear_progress()


def _run(arguments: argparse.Namespace, reporter: Reporter) -> int:
    """A batch goes on past a failure, and ends with the worst status."""
    if arguments.list_extensions:
        from spirvgen.cli.extensions import listing

        write_outputs({STANDARD_STREAM: f"{listing().rstrip()}\n".encode()})
        return 0
    keywords, inputs = compile_keywords(arguments), arguments.inputs or [STANDARD_STREAM]
    plans = plan_outputs(inputs, arguments)
    sources = [_read_standard_input(arguments) if name == STANDARD_STREAM else File(name) for name in inputs]
    status = failed = 0
    outcomes = _compile_all(sources, keywords, arguments.jobs)
    for done, (name, plan, outcome) in enumerate(zip(inputs, plans, outcomes, strict=True), 1):
        shown = "<stdin>" if name == STANDARD_STREAM else name
        if isinstance(outcome, UsageError):  # it would be the same for every input
            raise outcome
        try:
            if isinstance(outcome, CompileError):
                raise outcome
            reporter.diagnostics(outcome.warnings + outcome.remarks, shown)
            if arguments.time_passes:
                reporter.timings(outcome.timings, shown)
            _write(plan, outcome, arguments.filetype)
        except CompileError as failure:
            reporter.diagnostics(failure.diagnostics, shown)
            status, failed = max(status, _EXIT_STATUSES[type(failure)]), failed + 1
        reporter.progress(done, failed, len(inputs))
    return status


def _read_standard_input(arguments: argparse.Namespace) -> bytes:
    """With no input named, as for llc, it is standard input: if there is any."""
    is_absent = sys.stdin is None or (not arguments.inputs and sys.stdin.isatty())
    try:
        data = b"" if is_absent else sys.stdin.buffer.read(limits.INPUT_BYTES + 1)
    except OSError as failure:
        if arguments.inputs:
            raise error("io", f"can't read standard input: {failure.strerror}") from None
        data = b""
    if not data and not arguments.inputs:
        raise usage_error("there is no input", "name a file of LLVM IR; --help lists the options")
    return data


def _write(plan: Outputs, result: spirvgen.Result, filetype: str) -> None:
    contents = {}
    if plan.module:
        contents[plan.module] = (
            result.disassemble().encode(errors="surrogateescape") if filetype == "asm" else result.binary
        )
    if plan.reflection:
        contents[plan.reflection] = result.reflection.to_json().encode()
    write_outputs(contents)


def _compile_all(sources: list[bytes | File], keywords: dict[str, Any], jobs: int) -> Iterator[Outcome]:
    if jobs == 1 or len(sources) == 1:
        yield from map(partial(_compile_one, keywords), sources)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor  # slow to import, and most runs have one input

    ignore_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)  # each would print a traceback
    pool = ProcessPoolExecutor(min(jobs, len(sources)), initializer=ignore_interrupts)
    try:
        yield from pool.map(partial(_compile_one, keywords), sources)
    except BrokenExecutor:
        raise error("limit", "a process of the batch was killed, perhaps for want of memory", "lower -j") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _compile_one(keywords: dict[str, Any], source: bytes | File) -> Outcome:
    try:
        return spirvgen.compile(source, **keywords)
    except CompileError as failure:
        return failure
