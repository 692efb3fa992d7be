"""Fetching piglit's programs, and making their IR."""

from __future__ import annotations

import fnmatch
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tools import clang, toolchain
from tools.conformance.piglit import header

VERSION = "0~git20220119-124bca3c9-1"  # Debian 12's
FOLDER = toolchain.CACHE / "piglit" / VERSION.partition("~")[2]

_SUITES = ("tests/cl/program/execute", "generated_tests/cl")
_CLANG_OPTIONS = ("-w", "-Wno-error=incompatible-pointer-types")


def cached(path: Path, make: Callable[[], bytes]) -> bytes:
    if not path.exists():
        contents = make()
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
            partial.write(contents)
        Path(partial.name).replace(path)
    return path.read_bytes()


@dataclass(frozen=True)
class Program:
    name: str
    source: str
    options: str  # for clang and the drivers alike
    tests: list[header.Section]

    def ir(self, level: str) -> str:
        options = [*_CLANG_OPTIONS, *shlex.split(self.options)]
        path = FOLDER / "ir" / level / f"{self.name}.ll"
        return cached(path, lambda: clang.emit_llvm(self.source, level=level, options=options)).decode()


def programs(pattern: str = "*", every: int = 1) -> list[Program]:
    """Every so many of the programs whose names match a glob, such as `builtin-int-*`."""
    paths = sorted(path for path in _sources().rglob("*") if path.suffix in (".cl", ".program_test"))
    chosen = [path for path in paths if fnmatch.fnmatch(path.stem, pattern) and not _is_for_one_gpu(path)]
    return [_program(path) for path in chosen[::every]]


def _is_for_one_gpu(path: Path) -> bool:
    return b"device_regex" in path.read_bytes()


def _program(path: Path) -> Program:
    config, tests = header.parse(path.read_text("utf-8"))
    source = path.with_name(config.get("program_source_file", path.name)).read_text("utf-8")
    standard = "CL2.0" if config.get("clc_version_min") == "20" else "CL1.2"
    return Program(path.stem, source, f"-cl-std={standard} {config.get('build_options', '')}", tests)


def _sources() -> Path:
    folder = FOLDER / "sources"
    with toolchain.locked("piglit"):
        if not folder.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
                _fetch(Path(scratch)).rename(folder)
    return folder


def _fetch(scratch: Path) -> Path:
    """Only the two suites are unpacked: the whole package takes gigabytes."""
    apt_get, dpkg_deb = (shlex.quote(str(toolchain.find(tool))) for tool in ("apt-get", "dpkg-deb"))
    members = " ".join(f"'*/piglit/{suite}/*'" for suite in _SUITES)
    command = f"{apt_get} download piglit={VERSION} && {dpkg_deb} --fsys-tarfile *.deb | tar -x --wildcards {members}"
    finished = subprocess.run(command, shell=True, cwd=scratch, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise toolchain.MissingTool(f"piglit is missing: `{command}` failed\n{finished.stderr}")
    return next(scratch.glob("usr/lib/*/piglit"))
