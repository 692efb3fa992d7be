"""Run random programs through a compiler and the OpenCL drivers, and compare with the host, bit for bit.

Exit status 1 means that a compiler or a driver failed, or under `--compiler host` that the host did.
"""

from __future__ import annotations

import argparse
import resource
import sys
import textwrap
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path

from tools.drivers import DRIVERS
from tools.toolchain import MissingTool

from .campaign import HOST, Settings, Tally, run_batch
from .compilers import COMPILERS
from .layouts import SEEDS_FOR_EACH_LAYOUT
from .program import NAMES, Menu, Module, generate
from .runner import LEVELS
from .verdicts import Verdict


def _parser() -> argparse.ArgumentParser:
    def names(text: str) -> list[str]:
        return text.split(",")

    epilog = f"Features, then families of types: {' '.join(NAMES)}"
    parser = argparse.ArgumentParser("python -m tools.random_programs", description=__doc__, epilog=epilog)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="the first program's seed; the others count up from it")
    add("--count", type=int, default=100, help="how many programs")
    add("--compiler", choices=[*COMPILERS, HOST], default="spirvgen", help="host: the JIT before and after LLVM's -O2")
    add("--driver", choices=DRIVERS, action="append", help="repeatable; default: all")
    add("--compile-only", action="store_true", help="compile and validate, but use no driver")
    add("--level", type=int, choices=LEVELS, action="append", help="optimization level; repeatable; default: all")
    add("--features", type=names, default=[], metavar="A,B", help="use only these features, or these families")
    add("--without", type=names, default=[], metavar="A,B", help="leave out these features or families")
    add("--build-options", default="", metavar="TEXT", help="for the drivers")
    add("--shrink", type=int, default=1, metavar="N", help="shrink up to N failures in each batch of programs")
    add("--out", type=Path, default=Path("build/random-programs"), metavar="FOLDER", help="for shrunk failures")
    add("--print", action="store_true", help="print the programs and run nothing")
    add("-j", "--jobs", type=int, default=1, help="how many batches run at once")
    return parser


def _tallies(settings: Settings, seeds: range, jobs: int) -> Iterator[Tally]:
    groups = [list(group) for _, group in groupby(seeds, lambda seed: seed // SEEDS_FOR_EACH_LAYOUT)]
    batches = [range(group[0], group[-1] + 1) for group in groups]
    if jobs == 1:
        yield from map(partial(run_batch, settings), batches)
        return
    with ProcessPoolExecutor(jobs) as pool:
        yield from pool.map(partial(run_batch, settings), batches)


def _report(tally: Tally) -> None:
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    seconds = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    counts = ", ".join(f"{name}={tally.used[name]}" for name in NAMES if tally.used[name])
    print(textwrap.fill(f"steps: {counts}", 120, subsequent_indent="  ", break_on_hyphens=False))
    print(f"{tally.programs} programs of {tally.instructions} instructions in all, {seconds:.0f} CPU-seconds")
    print(f"{tally.programs - tally.failing} pass", *(f"{tally.verdicts[name]} {name}" for name in Verdict), sep=", ")


def main(arguments: list[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        menu = Menu.of(options.features, options.without)
    except ValueError as error:
        parser.error(str(error))
    seeds = range(options.seed, options.seed + options.count)
    if options.print:
        print(*(Module([generate(seed, menu)]).text() for seed in seeds), sep="\n")
        return 0
    drivers = () if options.compile_only else tuple(options.driver or DRIVERS)
    levels = tuple(options.level or LEVELS)
    settings = Settings(options.compiler, drivers, levels, menu, options.build_options, options.shrink, options.out)
    total, start = Tally(), time.monotonic()
    try:
        for tally in _tallies(settings, seeds, options.jobs):
            total.add(tally)
            print(
                f"{total.programs}/{len(seeds)}, {total.failing} failing, {time.monotonic() - start:.0f} s", flush=True
            )
    except MissingTool as error:
        parser.exit(2, f"{error}\n")
    _report(total)
    excused = set() if options.compiler == HOST else {Verdict.HOST, Verdict.UNSURE}
    return int(bool(total.verdicts.keys() - excused))


if __name__ == "__main__":
    sys.exit(main())
