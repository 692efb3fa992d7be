"""Print a hash of all that spirvgen gives for each input and target, to compare two commits or two builds with `diff`.

This file needs only spirvgen itself, so any environment's Python can run it.
"""

from __future__ import annotations

import argparse
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import spirvgen

TARGETS = {
    "opencl": spirvgen.Target("opencl"),
    "extended": spirvgen.Target("opencl", extensions=["all"]),
    "vulkan": spirvgen.Target("vulkan1.3"),
}


def fingerprint(source: bytes, target: spirvgen.Target) -> str:
    try:
        result = spirvgen.compile(source, target)
    except spirvgen.CompileError as failure:
        return f"{type(failure).__name__}:{_hash(failure.diagnostics)}"
    return _hash((result.binary, result.reflection.to_json(), result.warnings))


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        yield from sorted(path.rglob("*.ll")) if path.is_dir() else [path]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.fingerprints", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="files of IR, and folders with .ll files")
    parser.add_argument("--target", action="append", choices=TARGETS, help="repeatable; default: all")
    arguments = parser.parse_args(argv)
    for path in files(arguments.paths):
        for name in arguments.target or TARGETS:
            print(fingerprint(path.read_bytes(), TARGETS[name]), name, path)


if __name__ == "__main__":
    main()
