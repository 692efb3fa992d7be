"""Running small C++ programs on a driver, and on the host for the words that `main_kernel(out, in)` must give."""

import ctypes
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from tests.support import compile_ir
from tools import toolchain
from tools.drivers import Launch

GIVEN = (np.arange(64, dtype=np.uint64) * 2654435761 + 12345).astype(np.uint32)
_PRELUDE = 'typedef unsigned u32;\n#define KERNEL extern "C" void main_kernel(u32 *out, u32 *in)\n'
_HOST_LIBRARY = '\nextern "C" void __cxa_pure_virtual() {}\nvoid operator delete(void *, unsigned long) noexcept {}'


def _clang(source, *options):
    command = [toolchain.find("clang-22"), "-x", "c++", "-fno-exceptions", "-fno-rtti", "-w", *options, "-"]
    return subprocess.run(command, input=(_PRELUDE + source).encode(), stdout=subprocess.PIPE, check=True).stdout


def ir_of(source, *options):
    return _clang(source, *options, "-S", "-emit-llvm", "-o", "-")


@cache
def on_host(source):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "kernel.so")
        _clang(source + _HOST_LIBRARY, "-shared", "-fPIC", "-o", library)
        out, given = np.zeros_like(GIVEN), GIVEN.copy()
        ctypes.CDLL(str(library)).main_kernel(*(ctypes.c_void_p(array.ctypes.data) for array in (out, given)))
        assert out.any()
        return out.tolist()


def run(driver, result):
    [[out, _]] = driver.run(result, [Launch("main_kernel", [np.zeros_like(GIVEN), GIVEN])])
    return out.tolist()


def on_driver(driver, source, *options):
    return run(driver, compile_ir(ir_of(source, *options), driver.target, entries=["main_kernel"]))
