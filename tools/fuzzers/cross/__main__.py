"""The command line."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from spirvgen import UsageError
from tools import clang, corpus, fingerprints, toolchain
from tools.drivers import ALL_DRIVERS, Driver
from tools.fuzzers import cross
from tools.fuzzers.cross import axes, subjects, trials
from tools.fuzzers.cross.subjects import Drivers, Subject
from tools.fuzzers.programs.campaign import batches


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.fuzzers.cross", description=cross.__doc__)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, help="files of IR, and folders with .ll files; those with expect lines are run")
    add("--corpus", metavar="GLOB", help="also the programs of the corpus whose names match, such as '*'")
    add("--random", type=int, default=0, metavar="N", help="also N random programs")
    add("--seed", type=int, default=0, help="of the first random program")
    add("--pairwise", action="store_true", help="5 combinations for each input, and not all 16")
    add("--driver", action="append", choices=ALL_DRIVERS, help="repeatable; default: all")
    add("--compile-only", action="store_true", help="compile and validate, but use no driver")
    add("--verbose", action="store_true", help="print what passes too")
    return parser


def _subjects(options: argparse.Namespace, drivers: Drivers) -> Iterator[Subject]:
    for path in fingerprints.files(options.paths):
        yield from subjects.of_file(path, str(path))
    for program in corpus.programs(options.corpus) if options.corpus else ():
        yield from subjects.of_corpus(program, drivers)
    if options.random:
        seeds = range(options.seed, options.seed + options.random)
        yield from map(subjects.of_random_programs, batches(seeds, ALL_DRIVERS))


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(argv)
    choose = axes.pairwise if options.pairwise else axes.fully
    names = () if options.compile_only else options.driver or ALL_DRIVERS
    counts, faults = Counter(), 0
    with ExitStack() as stack:
        drivers = cache(lambda name: stack.enter_context(Driver(name)))
        for subject in _subjects(options, drivers):
            for finding in trials.cross(subject, choose(subject.name), drivers, names):
                counts[finding.verdict] += 1
                faults += finding.is_fault
                if finding.is_fault or options.verbose:
                    print(finding, flush=True)
    if not counts:
        parser.error("there is no input")
    print(*(f"{counts[verdict]} {verdict}" for verdict in trials.Verdict if counts[verdict]), sep=", ")
    return int(bool(faults))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (toolchain.MissingTool, clang.ClangError, UsageError, OSError) as error:
        sys.exit(str(error))
