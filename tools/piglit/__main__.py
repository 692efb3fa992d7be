"""The command line: `python -m tools.piglit [--driver intel] [--every 6] [PATTERN]`."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections import Counter
from collections.abc import Sequence

from tools import clang, piglit, toolchain
from tools.drivers import DRIVERS, Driver
from tools.piglit import verdicts
from tools.piglit.programs import Program, programs


def _judge(program: Program, level: str, drivers: list[Driver], count_source: bool, totals: Counter[str]) -> list[str]:
    binary, problems = verdicts.module(program, level)
    totals.update({f"-{level}: programs": 1, f"-{level}: valid and whole": not problems})
    for driver in drivers:
        ours = verdicts.run(driver, program, binary) if binary else ["no module"] * len(program.tests)
        lost = verdicts.regressions(driver, program, ours)
        counts = {"tests": len(ours), "pass through us": ours.count(None), "pass only from source": len(lost)}
        if count_source:
            counts["pass from source"] = verdicts.run(driver, program, program.source).count(None)
        totals.update({f"-{level}, {driver.name}: {what}": count for what, count in counts.items()})
        problems += [f"{driver.name}: {one}" for one in lost]
    return problems


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.piglit", description=piglit.__doc__)
    parser.add_argument("pattern", nargs="?", default="*", help="only the programs whose names match this glob")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth program")
    parser.add_argument("--level", action="append", choices=clang.LEVELS, help="repeatable; default: O2")
    parser.add_argument("--driver", action="append", choices=DRIVERS, help="repeatable; default: run nothing")
    parser.add_argument("--count-source", action="store_true", help="build from source even where our module passes")
    arguments = parser.parse_args(argv)
    chosen = programs(arguments.pattern, arguments.every)
    if not chosen:
        parser.error(f"no program matches {arguments.pattern!r}")

    totals: Counter[str] = Counter()
    status = 0
    with contextlib.ExitStack() as stack:
        drivers = [stack.enter_context(Driver(name)) for name in arguments.driver or ()]
        for level in arguments.level or ["O2"]:
            for program in chosen:
                if problems := _judge(program, level, drivers, arguments.count_source, totals):
                    status = 1
                    print(f"FAIL {program.name} -{level}", *problems, sep="\n  ", flush=True)
    for what, count in totals.items():
        print(f"{count:6} {what}")
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (toolchain.MissingTool, clang.ClangError) as error:
        sys.exit(str(error))
