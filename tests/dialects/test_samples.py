"""IR that real front ends made, as they made it, runs on each driver. The sources beside it are model-written."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support import compile_ir
from tools.drivers import Launch

SAMPLES = Path(__file__).parent / "samples"
X = np.random.default_rng(1).uniform(-2, 2, 1024).astype(np.float32)


def launch(driver, file, arguments, global_size, local_size, **options):
    result = compile_ir(SAMPLES / file, driver.target, **options)
    (kernel,) = result.kernels
    return driver.run(result, [Launch(kernel, arguments, (global_size,), (local_size,))])[0]


def check_group_sums(count, out, n):
    assert count[0] == 16
    assert_allclose(out, np.where(np.arange(1024) < n, np.exp(X), 0).reshape(16, 64).sum(axis=1), rtol=1e-5)


@pytest.mark.parametrize("file", ["cuda.ll", "hip-amdgcn.ll", "hip-spirv64.ll"])
def test_clang(any_driver, file):
    arguments = [np.zeros(1, np.int32), np.zeros(16, np.float32), X, np.int32(1000)]
    count, out, *_ = launch(any_driver, file, arguments, 1024, 64)
    check_group_sums(count, out, 1000)


def test_numba(any_driver):
    arguments = []
    for array in (np.zeros(1, np.int32), np.zeros(16, np.float32), X[:1000]):
        arguments += [None, None, np.int64(len(array)), np.int64(4), array, np.int64(len(array)), np.int64(4)]
    count, out, _ = launch(any_driver, "numba-cuda.ll", arguments, 1024, 64)[4::7]
    check_group_sums(count, out, 1000)


@pytest.mark.parametrize(
    ("file", "sizes", "entries"), [("tinygrad-amdgcn.ll", (64, 16), ()), ("tinygrad-cpu.ll", (1, 1), ["r_4_64_4"])]
)
def test_tinygrad(any_driver, file, sizes, entries):
    out, _ = launch(any_driver, file, [np.zeros(4, np.float32), X], *sizes, entries=entries)
    assert_allclose(out, np.exp(X).reshape(4, 256).sum(axis=1), rtol=1e-5)


@pytest.mark.parametrize("file", ["clcpp-O0.ll", "clcpp-O2.ll"])
def test_cpp_for_opencl(any_driver, file):
    z, scale = X.view(np.complex64), np.complex64(2 - 3j)
    result, _ = launch(any_driver, file, [z, scale.tobytes()], len(z), 64)
    assert_allclose(result, z**4 * scale, rtol=1e-5)


@pytest.mark.parametrize("file", ["cuda", "hip-amdgcn", "hip-spirv64", "numba-cuda", "tinygrad-amdgcn", "clcpp-O0"])
@pytest.mark.parametrize("opt_level", [0, 2])
def test_every_address_space_is_found(file, opt_level):
    """OpenCL 1.2 has no generic pointers."""
    assert "Generic" not in compile_ir(SAMPLES / f"{file}.ll", "opencl1.2", opt_level=opt_level).disassemble()
