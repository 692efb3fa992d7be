"""The command line."""

import argparse
import re
from pathlib import Path

import spirvgen
from tools.accuracy import edge_values
from tools.accuracy.edge_values import cases, comparison, references
from tools.drivers import ALL_DRIVERS, Driver


def is_refused(case: cases.Case, driver: Driver) -> bool:
    try:
        spirvgen.compile(cases.program([case])[0], driver.target, entries=["calls"])
    except spirvgen.CompileError as failure:
        if failure.diagnostics[0].code != "unsupported":
            raise
        return True
    return False


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m tools.accuracy.edge_values",
        description=edge_values.__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("drivers", nargs="*", default=ALL_DRIVERS, metavar="DRIVER")
    parser.add_argument("--libdevice", type=Path)
    parser.add_argument("--match", default="", metavar="REGEX")
    options, failures = parser.parse_args(), 0
    chosen = [case for case in cases.intrinsics() if re.search(options.match, case.name)]
    expected, folded = references.of_intrinsics(chosen) if chosen else ([], 0)
    print(f"{len(chosen)} intrinsics: the folder gives {folded} of {sum(len(one[0]) for one in expected)} results")
    if options.libdevice:
        libdevice = references.run_opt(options.libdevice.read_bytes())
        functions = [case for case in cases.functions_of(libdevice) if re.search(options.match, case.name)]
        chosen, expected = chosen + functions, expected + references.on_host(functions, libdevice)
    for name in options.drivers:
        with Driver(name) as driver:
            taken = {case: one for case, one in zip(chosen, expected, strict=True) if not is_refused(case, driver)}
            found = comparison.differences(driver, list(taken), list(taken.values()))
        for function, wrong in found.items():
            print(f"{name} {function}: {len(wrong)} differ: {'; '.join(wrong[:: -(-len(wrong) // 3)])}")
        refused = [case.name for case in chosen if case not in taken]
        print(f"{name}: {len(taken) - len(found)} agree, {len(found)} differ, {len(refused)} are refused", *refused)
        failures += len(found)
    return int(failures > 0)


if __name__ == "__main__":
    raise SystemExit(main())
