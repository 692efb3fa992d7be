"""The command line."""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

import tools.fuzzers.friendly
from tools.fuzzers.friendly import calls, campaign


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m tools.fuzzers.friendly", description=tools.fuzzers.friendly.__doc__
    )
    parser.add_argument("pattern", nargs="?", default="", help="only the subjects that this regular expression finds")
    parser.add_argument("--seed", type=int, default=0, help="of the first round")
    parser.add_argument("--rounds", type=int, default=1, help="each has several thousand cases")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to write a case of each kind of failure")
    arguments = parser.parse_args()
    try:
        re.compile(arguments.pattern)
    except re.error as error:
        parser.error(f"the pattern is no regular expression: {error}")
    chosen = [subject for subject in campaign.subjects() if re.search(arguments.pattern, subject.name)]
    verdicts, kinds, once_valid = Counter[str](), Counter[str](), set()
    for seed in range(arguments.seed, arguments.seed + arguments.rounds):
        for outcome in campaign.run(chosen, seed):
            verdicts[outcome.verdict] += 1
            if outcome.verdict == "valid":
                once_valid.add(outcome.subject)
            kind = re.sub(r"'[^']*'|\d+|\bOp\w+|\w+$", "", outcome.detail)[:80]
            kinds[kind] += outcome.verdict == "FAILED"
            if outcome.verdict == "FAILED" and kinds[kind] <= 2:
                number, target = verdicts["FAILED"], outcome.target
                options = f"--target-env={target.environment}{' --spirv-extensions=all' * bool(target.extensions)}"
                options += f" --spirv-version={target.spirv_version}" * bool(target.spirv_version)
                print(f"FAIL {number} {outcome.subject}, {options}: {outcome.detail[:200]}", flush=True)
                if arguments.keep:
                    arguments.keep.mkdir(parents=True, exist_ok=True)
                    (arguments.keep / f"{number}.ll").write_text(f"; RUN: {options}\n{outcome.source}")
    with_rows = {entry.name for entry in calls.instructions() if calls.has_row(entry)} & {one.name for one in chosen}
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    print(f"{len(with_rows & once_valid)} of {len(with_rows)} instructions with a row had a valid case; not these:")
    print(" ".join(sorted(name for name in with_rows - once_valid if "Avc" not in name)))
    return bool(verdicts["FAILED"])


if __name__ == "__main__":
    sys.exit(main())
