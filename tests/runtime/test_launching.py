import subprocess
import sys
from pathlib import Path

import pytest

from tools import clang, toolchain


def test_on_each_driver(python_with_driver):
    toolchain.find(clang.CLANG)
    printed = python_with_driver(
        "-m", "pytest", "-q", "-p", "no:cacheprovider", Path(__file__).with_name("on_device.py")
    )
    assert " passed" in printed


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True, text=True)


def test_the_compiler_imports_no_runtime():
    finished = run_python("import sys, spirvgen.cli; spirvgen.compile('@g = global i32 0'); print(*sys.modules)")
    assert "spirvgen.reflection" in finished.stdout.split()
    assert {"spirvgen.runtime", "numpy", "pyopencl"}.isdisjoint(finished.stdout.split())


@pytest.mark.parametrize("package", ["numpy", "pyopencl"])
def test_a_missing_package_names_the_extra(package):
    finished = run_python(f"import sys; sys.modules[{package!r}] = None; from spirvgen.runtime import Device; Device()")
    assert "install spirvgen[opencl]" in finished.stderr.splitlines()[-1]
