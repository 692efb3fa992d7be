"""`wmma` as cooperative matrices, against numpy."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import spirvgen
from spirvgen import Target, UsageError
from tools.clang import cuda_llvm
from tools.drivers import VULKAN, Driver, Launch
from tools.lane_cases import random

M, N, K = 96, 96, 48
BLOCK = (64, 2)
# The types of the factors and of the sums, the rows and columns of a warp's tile, and whether B is stored by columns.
KERNELS = {
    "square": ("f2", "f4", 16, 16, False),
    "staged": ("f2", "f4", 16, 16, False),
    "reused": ("f2", "f4", 16, 16, False),
    "wide": ("f2", "f4", 8, 32, True),
    "tall": ("f2", "f2", 32, 8, True),
    "of_s8": ("i1", "i4", 16, 16, True),
    "of_u8": ("u1", "i4", 8, 32, False),
}
# As NVIDIA's driver reports itself.
GPU = Target(
    "vulkan1.3",
    extensions=["SPV_KHR_cooperative_matrix", "SPV_KHR_maximal_reconvergence"],
    subgroup_sizes=[32],
    matrix_shapes=[(16, 16, 16, "f16", "f32"), (16, 8, 16, "f16", "f32"), (16, 16, 32, "s8", "s32")],
)


@cache
def ir(level="O2"):
    return cuda_llvm(Path(__file__).with_name("matrices.cu").read_text(), level=level)


def build(name, target, level="O2", **options):
    options = {"entries": [name], "workgroup_size": BLOCK} | options
    return spirvgen.compile(ir(level), target, validate=True, remarks=["simt"], **options)


def uses_matrices(result):
    return "CooperativeMatrixKHR" in result.reflection.capabilities


@pytest.fixture(scope="module")
def driver():
    with Driver(VULKAN, own_target=True) as started:
        yield started


@pytest.mark.driver
@pytest.mark.parametrize(("name", "size"), [*((name, BLOCK) for name in KERNELS), ("square", None)])
def test_a_product(driver, name, size):
    factor, sums, rows, columns, is_by_columns = KERNELS[name]
    result = build(name, driver.target, workgroup_size=size)
    assert uses_matrices(result) == bool(size), result.remarks
    low, high = {"f2": (-4, 5), "i1": (-128, 128), "u1": (0, 256)}[factor]
    a, b, c = random(int, low, high, M, K), random(int, low, high, K, N), random(int, -9, 9, M, N)
    arrays = [c.astype(sums), a.astype(factor), (b.T if is_by_columns else b).astype(factor, order="C")]
    blocks = -(-M // rows // 2), -(-N // columns // 2)  # which leaves some warps without a tile
    arguments = [*(one.view("u1") for one in arrays), *np.int32([M, N, K, 3])]
    [[found, *_]] = driver.run(result, [Launch(name, arguments, tuple(np.multiply(blocks, BLOCK)), BLOCK)])
    np.testing.assert_array_equal(found.view(sums), a @ b + 1 if name == "tall" else 3 * (a @ b + 1) - c)


@pytest.mark.parametrize("name", ["square", "staged"])
def test_a_fragment_is_one_matrix_where_the_device_has_its_shape(name):
    text = build(name, GPU).disassemble()
    assert text.count("OpCooperativeMatrixStoreKHR") == 1
    assert "Shuffle" not in text


@pytest.mark.parametrize(
    ("name", "target", "options", "reason"),
    [
        ("by_lane", GPU, {}, "one by one"),
        ("by_place", GPU, {}, "one by one"),
        ("square", GPU, {"level": "O0"}, "one by one"),
        ("peeked", GPU, {}, "reads a fragment's elements"),
        ("padded", GPU, {}, "neither in an argument's buffer"),
        ("tall", GPU, {}, "no cooperative matrix that fits"),
        ("of_s8", GPU, {}, "no cooperative matrix that fits"),
        ("square", GPU, {"workgroup_size": None}, "no fixed block size"),
        ("square", GPU, {"workgroup_size": (16, 16)}, "a multiple of 32"),
        ("square", replace(GPU, extensions=["SPV_KHR_maximal_reconvergence"]), {}, "lacks SPV_KHR_cooperative_matrix"),
        ("square", replace(GPU, extensions=["SPV_KHR_cooperative_matrix"]), {}, "stays together"),
        ("square", replace(GPU, subgroup_sizes=[64]), {}, "stays together"),
    ],
)
def test_a_remark_says_why_it_is_emulated(name, target, options, reason):
    result = build(name, target, **options)
    assert not uses_matrices(result)
    assert reason in result.remarks[0].message


def test_every_kernel_of_the_module_has_full_subgroups():
    kernels = build("square", GPU, entries=["square", "by_place"]).kernels.values()
    assert [one.full_subgroups for one in kernels] == [True, True]


@pytest.mark.parametrize("shape", [(16, 16, 16), (16, 16, 0, "f16", "f32"), (16, 16, 16, "half", "f32"), "m16n16k16"])
def test_a_wrong_shape_is_refused(shape):
    with pytest.raises(UsageError, match="no matrix shape"):
        Target("vulkan1.3", matrix_shapes=[shape])
