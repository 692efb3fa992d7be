"""Both wheels hold all that compiling needs, work far from the checkout, and give the same bytes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import compile_ir
from tools import builds, clang, toolchain

ROOT = Path(__file__).parent.parent
SAXPY = ROOT / "examples/saxpy.ll"


def run(*command, **options):
    finished = subprocess.run(command, capture_output=True, **options)
    assert finished.returncode == 0, (finished.stdout + finished.stderr).decode()
    return finished.stdout


def files_in(package):
    return {path.relative_to(package) for path in package.rglob("*.*") if path.suffix != ".pyc"}


def install(folder, kind, wheel_tag):
    """Returns where the package is, and the options with which a process imports it from there."""
    pytest.importorskip("setuptools", minversion="70.1")  # the first that makes a wheel with no download
    site, wheel = folder / "site", builds.make_wheel(kind, folder)
    assert wheel.match(f"spirvgen-*-{wheel_tag}.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", site, wheel)
    return site, {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(site)}}


def file_of(module, **options):
    return Path(run(sys.executable, "-c", f"import {module}; print({module}.__file__)", **options).decode().strip())


@pytest.mark.slow
def test_the_plain_wheel_needs_no_c_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "false")
    shutil.copytree(ROOT / "tools", tmp_path / "source/tools")  # which the wheel must leave out
    site, elsewhere = install(tmp_path, builds.PURE, "py3-none-any")
    assert files_in(site / "spirvgen") == files_in(ROOT / "spirvgen")
    assert not (site / "tools").exists()
    assert file_of("spirvgen", **elsewhere).is_relative_to(site)
    assert run(site / "bin/spirvgen", SAXPY, "-o", "-", **elsewhere) == compile_ir(SAXPY).binary


@pytest.mark.slow
def test_the_compiled_wheel_gives_the_same_bytes(tmp_path, monkeypatch):
    toolchain.find("gcc")
    monkeypatch.setenv("MYPYC_OPT_LEVEL", "0")  # a third of the time
    site, elsewhere = install(tmp_path, builds.COMPILED, "cp*")
    hot = file_of("spirvgen.frontend.llvm.bodies", **elsewhere)
    assert hot.is_relative_to(site)
    assert hot.suffix != ".py"

    from_clang = tmp_path / "from-clang"
    from_clang.mkdir()
    for number, path in enumerate(ROOT.glob("examples/**/*.cl")):
        for level, options in (("O0", ["-g"]), ("O2", [])):
            text = clang.emit_llvm(path.read_text(), level=level, options=["-cl-std=CL2.0", *options])
            (from_clang / f"{number}-{level}.ll").write_bytes(text)
    command = (sys.executable, "-P", ROOT / "tools/fingerprints.py", ROOT / "tests", ROOT / "examples", from_clang)
    plain = run(*command, env=os.environ | {"PYTHONPATH": str(ROOT)}).splitlines()
    assert len(plain) > 400
    assert run(*command, **elsewhere).splitlines() == plain
