"""The kernels of `examples/kernels` go through clang, spirvgen and each driver, and must match numpy.

The floats are small whole numbers. Their sums and products are exact however a driver orders or fuses them, so no
comparison needs a tolerance.
"""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.support import compile_opencl
from tools.drivers import Image, Launch, Local, Sampler

KERNELS = Path(__file__).parents[1] / "examples/kernels"


@pytest.fixture(params=["O0", "O2"])
def run(request, any_driver):
    """Compile a file at each of clang's levels, and run launches of it on each driver."""

    def compile_and_run(file, *launches):
        result = compile_opencl((KERNELS / file).read_text(), any_driver.target, level=request.param)
        return any_driver.run(result, launches)

    return compile_and_run


@pytest.fixture
def random():
    return np.random.default_rng(1)


def whole_floats(random, *shape):
    return random.integers(-100, 100, shape).astype(np.float32)


def test_saxpy(run, random):
    x, y, a, n = whole_floats(random, 1024), whole_floats(random, 1024), np.float32(-7), 1000
    [[result, *_]] = run("saxpy.cl", Launch("saxpy", [y, x, a, np.uint32(n)], (1024,)))
    assert_array_equal(result[:n], a * x[:n] + y[:n])
    assert_array_equal(result[n:], y[n:])


def test_reduction(run, random):
    groups, group_size = 4, 64
    values = random.integers(-(2**31), 2**31, 5000, np.int32)
    arguments = [np.zeros(groups, np.int64), values, np.uint32(len(values)), Local(8 * group_size)]
    [[sums, *_]] = run("reduction.cl", Launch("reduce", arguments, (groups * group_size,), (group_size,)))
    owner = np.arange(len(values)) // group_size % groups
    assert_array_equal(sums, [values[owner == group].sum(dtype=np.int64) for group in range(groups)])


def test_tiled_matrix_product(run, random):
    m, n, k = 21, 30, 43
    a, b = whole_floats(random, m, k), whole_floats(random, k, n)
    arguments = [np.zeros((m, n), np.float32), a, b, np.int32(m), np.int32(n), np.int32(k)]
    [[c, *_]] = run("matmul.cl", Launch("matmul", arguments, (32, 24), (8, 8)))
    assert_array_equal(c, a @ b)


def test_atomic_histogram(run, random):
    data = random.integers(0, 256, 100_000, np.uint8)
    arguments = [np.zeros(256, np.uint32), data, np.uint32(len(data))]
    [[counts, *_]] = run("histogram.cl", Launch("histogram", arguments, (64 * 32,), (32,)))
    assert_array_equal(counts, np.bincount(data, minlength=256))


def filtered(pixels, border):
    padded = np.pad(pixels, [(1, 1), (1, 1), (0, 0)], border)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(0, 1))
    return (windows * np.arange(1, 10).reshape(3, 3)).sum(axis=(-2, -1))


def test_image_filter(run, random):
    pixels = whole_floats(random, 13, 29, 4)
    images = [Image(np.zeros_like(pixels)), Image(pixels)]
    [repeated_edge, *_], [black_edge, *_] = run(
        "image_filter.cl",
        Launch("with_constant_sampler", images, (32, 16)),
        Launch("with_given_sampler", [*images, Sampler(addressing="CLAMP")], (32, 16)),
    )
    assert_array_equal(repeated_edge.pixels, filtered(pixels, "edge"))
    assert_array_equal(black_edge.pixels, filtered(pixels, "constant"))
