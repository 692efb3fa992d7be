"""The command line: `python -m tools.corpus [PATTERN]`."""

from __future__ import annotations

import argparse
import itertools
import sys
from collections.abc import Sequence

from tools import clang, corpus, toolchain
from tools.corpus import problems, programs


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.corpus", description=corpus.__doc__)
    parser.add_argument("pattern", nargs="?", default="*", help="only the programs whose names match this glob")
    parser.add_argument("--target", action="append", choices=clang.TARGETS, help="repeatable; default: spirv64")
    parser.add_argument("--level", action="append", choices=clang.LEVELS, help="repeatable; default: O0 and O2")
    parser.add_argument("--target-env", default="opencl", help="default: %(default)s")
    parser.add_argument("--clang", default=clang.CLANG, help="default: %(default)s")
    parser.add_argument("--build-only", action="store_true", help="make the IR and print its paths")
    arguments = parser.parse_args(argv)
    chosen = programs(arguments.pattern)
    if not chosen:
        parser.error(f"no program matches {arguments.pattern!r}")

    passed = failed = 0
    for target, level, program in itertools.product(
        arguments.target or ["spirv64"], arguments.level or ["O0", "O2"], chosen
    ):
        ir = program.ir(target, level, arguments.clang)
        if arguments.build_only:
            print(ir)
        elif found := problems(ir, arguments.target_env):
            failed += 1
            print(f"FAIL {ir}", *found, sep="\n  ", flush=True)
        else:
            passed += 1
    if not arguments.build_only:
        print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (toolchain.MissingTool, clang.ClangError) as error:
        sys.exit(str(error))
