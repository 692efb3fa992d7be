"""The IR that numba-cuda makes of `numba/kernels.py` runs on each driver, and must match numpy."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support import compile_ir
from tools.drivers import Launch, Local

INTS = np.random.default_rng(1).integers(-100, 100, 128, np.int32)
FLOATS = INTS.astype(np.float32)


def compile_kernel(name, **options):
    """Numba makes a module of the kernel, and one of each device function."""
    files = sorted((Path(__file__).parent / "numba").glob(f"{name}-*.ll.gz"))
    kernel, *device_functions = (gzip.decompress(file.read_bytes()) for file in files)
    return compile_ir(kernel, link=device_functions, **options)


@pytest.fixture(params=[0, 2], ids=["O0", "O2"])
def run(request, any_driver):
    def launch(name, arrays, global_size=(128,), local_size=(64,), hidden=()):
        """Returns the first array."""
        arguments = []
        for array in arrays:
            numbers = [np.int64(number) for number in (array.size, array.itemsize, *array.shape, *array.strides)]
            arguments += [None, None, *numbers[:2], array, *numbers[2:]]
        result = compile_kernel(name, target=any_driver.target, opt_level=request.param)
        assert "Generic" not in result.disassemble()
        (kernel,) = result.kernels
        return any_driver.run(result, [Launch(kernel, [*arguments, *hidden], global_size, local_size)])[0][4]

    return launch


def test_scan_in_dynamic_shared_memory(run):
    sums = run("scan", [INTS], hidden=[np.int32(4 * 64), Local(4 * 64)])
    assert_array_equal(sums, INTS.reshape(2, 64).cumsum(axis=1).ravel())


def test_the_hidden_arguments_say_what_they_are():
    (kernel,) = compile_kernel("scan").kernels.values()
    hidden = [(argument.name, argument.kind) for argument in kernel.arguments[7:]]
    assert hidden == [("dynamic_shared_size", "value"), ("dynamic_shared_memory", "local")]


def test_transpose(run):
    matrix = FLOATS.reshape(8, 16)
    assert_array_equal(run("transpose", [np.zeros((16, 8), "f"), matrix], (16, 8), (8, 8)), matrix.T)


def test_stencil_with_a_device_function_and_a_private_array(run):
    padded = np.pad(FLOATS, 1, "edge")
    expected = np.hypot(padded[:-2], padded[2:]) + FLOATS // 3
    assert_allclose(run("stencil", [0 * FLOATS, FLOATS], (32,), (16,)), expected, atol=1e-4)


def test_warps(run):
    sums, ranks, has_large, peers, counts = run("warps", [np.zeros((5, 128), np.int32), INTS]).reshape(5, 4, 32)
    values = INTS.reshape(4, 32)
    assert_array_equal(sums.ravel(), values.sum(axis=1).repeat(32))
    assert_array_equal(ranks, (values > 0).cumsum(axis=1) - (values > 0))
    assert_array_equal(has_large.ravel(), (values > 95).any(axis=1).repeat(32))
    assert_array_equal(peers.view(np.uint32), (values[:, :, None] % 4 == values[:, None] % 4) @ (1 << np.arange(32)))
    assert_array_equal(counts.ravel(), (INTS > 0).reshape(2, 64).sum(axis=1).repeat(64))


def test_atomics_and_print(run, any_driver):
    assert_array_equal(run("statistics", [np.zeros(2, "f"), FLOATS]), [FLOATS.sum(), FLOATS.max()])
    assert any_driver.printed == f"value 3 {FLOATS[3]:f}\n"
