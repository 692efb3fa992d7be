"""The wheel holds all that compiling needs, and works far from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import compile_ir

ROOT = Path(__file__).parent.parent
SAXPY = ROOT / "examples/saxpy.ll"


def run(*command, **options):
    finished = subprocess.run(command, capture_output=True, **options)
    assert finished.returncode == 0, finished.stderr.decode()
    return finished.stdout


def files_in(package):
    return {path.relative_to(package) for path in package.rglob("*.*") if path.suffix != ".pyc"}


def test_the_wheel_installs_and_compiles(tmp_path):
    pytest.importorskip("setuptools", minversion="70.1")  # the first that makes a wheel with no download
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("spirvgen", "tools"):  # a copy, as a build leaves litter
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    pip, offline = (sys.executable, "-m", "pip"), ("--no-deps", "--no-index")
    run(*pip, "wheel", *offline, "--no-build-isolation", "--no-cache-dir", "--wheel-dir", tmp_path, source)
    run(*pip, "install", *offline, "--no-compile", "--target", site, *tmp_path.glob("spirvgen-*-py3-none-any.whl"))
    assert files_in(site / "spirvgen") == files_in(source / "spirvgen")
    assert not (site / "tools").exists()

    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    location = run(sys.executable, "-c", "import spirvgen; print(spirvgen.__file__)", **elsewhere)
    assert Path(location.decode().strip()).is_relative_to(site)
    assert run(site / "bin/spirvgen", SAXPY, "-o", "-", **elsewhere) == compile_ir(SAXPY).binary
