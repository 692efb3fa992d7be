"""Compile 71 real OpenCL programs, from darktable and silx, and check that each module is valid and whole.

The programs belong to their authors: they and the IR made from them stay in the cache, outside the repository.
"""

from __future__ import annotations

import fnmatch
import itertools
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools import clang, module_checks, toolchain

FOLDER = toolchain.CACHE / "corpus"

DARKTABLE_VERSION = "4.2.1-4"  # Debian 12's
SILX_VERSION = "3.1.3"

_CLANG_OPTIONS = ("-w", "-Wno-error=incompatible-pointer-types", "-fgnu89-inline")
# What silx's host code defines, and the files that it pastes before others.
_SILX_DEFINES = {
    "NIMAGE": 1048576,
    "WORKGROUP_SIZE": 128,
    "NB_COLOR": 1,
    "IMAGE_WIDTH": 1024,
    "DTYPE": "float",
    "IDX_DTYPE": "int",
    "IMAGE_DIMS": 2,
    "FILTER_DIMS": 2,
}
_SILX_PRELUDES = {"sift/*": "sift/sift.cl", "medfilt.cl": "bitonic.cl"}
_SILX_FRAGMENTS = {"kahan.cl", "doubleword.cl", "statistics.cl", "sift/sift.cl"}


@dataclass(frozen=True)
class Program:
    """An OpenCL C program, with the preprocessor options that clang and the drivers both need for it."""

    name: str
    source: str
    options: tuple[str, ...]

    def ir(
        self, target: str, level: str, compiler: str = clang.CLANG, bitcode: bool = False, debug_info: bool = False
    ) -> Path:
        """The cached file with this program's IR, made on first use."""
        variant = f"{target}-{level}" if compiler == clang.CLANG else f"{target}-{level}-{compiler}"
        variant += "-g" * debug_info
        path = FOLDER / "ir" / variant / f"{self.name}.{'bc' if bitcode else 'll'}"
        if not path.exists():
            options = _CLANG_OPTIONS + self.options + ("-g",) * debug_info
            ir = clang.emit_llvm(
                self.source, target=target, level=level, options=options, clang=compiler, bitcode=bitcode
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
                partial.write(ir)
            Path(partial.name).replace(path)
        return path


def programs(pattern: str = "*") -> list[Program]:
    """The programs whose names match a glob, such as `darktable-*` or `silx-sift-image`."""
    everything = itertools.chain(_darktable_programs(), _silx_programs())
    return [program for program in everything if fnmatch.fnmatch(program.name, pattern)]


def _darktable_programs() -> Iterator[Program]:
    folder = _sources(f"darktable-{DARKTABLE_VERSION}", _fetch_darktable)
    for path in sorted(folder.glob("*.cl")):
        yield Program(f"darktable-{path.stem}", path.read_text("utf-8"), (f"-I{folder}",))


def _silx_programs() -> Iterator[Program]:
    folder = _sources(f"silx-{SILX_VERSION}", _fetch_silx)
    options = tuple(f"-D{name}={value}" for name, value in _SILX_DEFINES.items())
    for file in sorted({path.relative_to(folder).as_posix() for path in folder.rglob("*.cl")} - _SILX_FRAGMENTS):
        preludes = [prelude for pattern, prelude in _SILX_PRELUDES.items() if fnmatch.fnmatch(file, pattern)]
        source = "\n".join((folder / part).read_text("utf-8") for part in [*preludes, file])
        name = "silx-" + file.removesuffix(".cl").replace("/", "-")
        yield Program(name, re.sub(r"(?m)^[ \t]*#[ \t]*include.*", "", source), options)


def _sources(package: str, fetch: Callable[[Path], Path]) -> Path:
    """The cached folder with a package's kernels. `fetch` unpacks the package and returns its folder of kernels."""
    folder = FOLDER / "sources" / package
    with toolchain.locked("corpus"):
        if not folder.exists():
            shutil.rmtree(FOLDER / "ir", ignore_errors=True)  # it was made from another version
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
                fetch(Path(scratch)).rename(folder)
    return folder


def _fetch_darktable(scratch: Path) -> Path:
    _call([toolchain.find("apt-get"), "download", f"darktable={DARKTABLE_VERSION}"], scratch)
    _call([toolchain.find("dpkg-deb"), "--extract", next(scratch.glob("*.deb")), "."], scratch)
    return scratch / "usr/share/darktable/kernels"


def _fetch_silx(scratch: Path) -> Path:
    pip = [sys.executable, "-m", "pip"]
    _call([*pip, "download", "--no-deps", "--only-binary=:all:", f"silx=={SILX_VERSION}"], scratch)
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        wheel.extractall(scratch, [name for name in wheel.namelist() if name.endswith(".cl")])
    return scratch / "silx/resources/opencl"


def _call(command: Sequence[str | Path], folder: Path) -> None:
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise toolchain.MissingTool(f"the corpus is missing: `{' '.join(map(str, command))}` failed\n{finished.stderr}")


def problems(ir: Path, environment: str = "opencl") -> list[str]:
    """What goes wrong when spirvgen compiles this file: nothing, if the module is valid and whole."""
    import spirvgen

    try:
        binary = spirvgen.compile(ir, spirvgen.Target(environment)).binary
        module_checks.validate(binary, environment)
    except (spirvgen.CompileError, module_checks.Rejected) as error:
        return [str(error)]
    return module_checks.omissions(ir.read_text("utf-8"), binary)
