"""Install the working tree as a user would get it: a wheel, pure or compiled, in a clean virtual environment.

`python -m tools.builds [pure] [compiled]` prints each environment's folder. It is in the cache, and is made again only
when the sources change. An editable install won't do for timing: its finder slows each start of Python.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import machinery, metadata
from pathlib import Path

from tools import toolchain

ROOT = Path(__file__).resolve().parent.parent
PURE, COMPILED = KINDS = ("pure", "compiled")

_SOURCES = ("spirvgen/**/*", "*.py", "*.toml", "*.cfg", "MANIFEST.in")
_PROSE = ("README*", "LICENSE*")  # the wheel needs it, but a change to it is not worth a new build
_LITTER = (".pyc", ".so", ".pyd")
_DEPENDENCIES = ("llvmlite", "construct")  # at the versions that this Python has


class BuildError(Exception):
    """pip could not build or install the wheel. The message holds what it said."""


@dataclass(frozen=True)
class Build:
    """A virtual environment that holds spirvgen and its dependencies, byte-compiled, and nothing else."""

    kind: str
    folder: Path

    @property
    def python(self) -> Path:
        """Run it with `-P`, or away from the checkout, or it imports the checkout's package."""
        return self.folder / "bin/python"

    @property
    def script(self) -> Path:
        return self.folder / "bin/spirvgen"

    def extension_modules(self) -> list[Path]:
        [package] = self.folder.glob("lib/*/site-packages/spirvgen")
        return sorted(path for path in package.rglob("*") if path.name.endswith(tuple(machinery.EXTENSION_SUFFIXES)))


def clean_environment() -> dict[str, str]:
    """This process's variables, less those that change how Python starts or what it imports."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def install(kind: str, root: Path = ROOT) -> Build:
    """The "pure" or the "compiled" build of the checkout at `root`, as its files are now."""
    checkout = hashlib.sha256(f"{root} {sys.version}".encode()).hexdigest()[:12]
    build = Build(kind, toolchain.CACHE / "builds" / f"{checkout}-{kind}")
    pins = [f"{name}=={metadata.version(name)}" for name in _DEPENDENCIES]
    with toolchain.locked(f"build-{build.folder.name}"):
        sources, stamp = _read(root, _SOURCES), build.folder / "sources.sha256"
        digest = hashlib.sha256(repr((pins, sources)).encode()).hexdigest()
        if not stamp.exists() or stamp.read_text() != digest:
            print(f"installing the {kind} build into {build.folder}", file=sys.stderr)
            with tempfile.TemporaryDirectory(prefix="spirvgen-build-") as scratch:
                wheel = make_wheel(kind, Path(scratch), root)
                if stamp.exists():
                    stamp.unlink()
                    pip("--python", build.python, "uninstall", "--yes", "spirvgen")
                else:  # new, or left half made
                    shutil.rmtree(build.folder, ignore_errors=True)
                    venv.create(build.folder, symlinks=True)
                pip("--python", build.python, "install", "--compile", wheel, *pins)
            stamp.write_text(digest)
    return build


def _read(root: Path, patterns: Sequence[str]) -> dict[str, bytes]:
    paths = sorted(path for pattern in patterns for path in root.glob(pattern))
    wanted = (path for path in paths if path.is_file() and path.suffix not in _LITTER)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in wanted}


def make_wheel(kind: str, scratch: Path, root: Path = ROOT, python: Path | None = None) -> Path:
    """From a copy in `scratch`, as a build leaves litter. Files that are there already stay.

    For another `python`, pip downloads what the build needs. Otherwise this environment has to hold it.
    """
    source = scratch / "source"
    for name, contents in _read(root, _SOURCES + _PROSE).items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_bytes(contents)
    offline = [] if python else ["--no-index", "--no-build-isolation"]
    pip("wheel", *offline, "--no-deps", "--wheel-dir", scratch, source, compiled=kind == COMPILED, python=python)
    [wheel] = scratch.glob("*.whl")
    return wheel


def pip(*arguments: str | Path, compiled: bool = False, python: Path | None = None) -> None:
    """Another `python` runs its own pip, since ours may be too old for it."""
    environment = {name: value for name, value in clean_environment().items() if name != "SPIRVGEN_MYPYC"}
    finished = subprocess.run(
        [python or sys.executable, "-P", "-m", "pip", *arguments],
        env=environment | ({"SPIRVGEN_MYPYC": "1"} if compiled else {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if finished.returncode != 0:
        raise BuildError(f"`pip {' '.join(map(str, arguments))}` failed\n{finished.stdout}")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.builds", description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="|".join(KINDS), help="default: both")
    kinds = parser.parse_args(argv).kinds or KINDS
    if unknown := set(kinds) - set(KINDS):
        parser.error(f"no build is called {min(unknown)!r}")
    for kind in kinds:
        print(install(kind).folder, flush=True)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BuildError as error:
        sys.exit(str(error))
