"""CUDA and HIP kernels go through clang, spirvgen and each driver, and must match numpy."""

import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support import compile_ir
from tools import clang, toolchain
from tools.drivers import VULKAN, Launch, Local

SOURCE = Path(__file__).parent / "gpu" / "kernels.cu"
HIP = "-x hip --offload-device-only --no-offload-new-driver"
# Clang's options, and the width of a warp.
FRONT_ENDS = {
    "cuda": ("-x cuda --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-feature=+ptx78", 32),
    "rdna": (f"{HIP} --offload-arch=gfx1100", 32),
    "cdna": (f"{HIP} --offload-arch=gfx90a", 64),
    "spirv": (f"{HIP} --offload=spirv64", None),
}
RANDOM = np.random.default_rng(1)
INTS = RANDOM.integers(-100, 100, 256, np.int32)
FLOATS = INTS.astype(np.float32)
GRID = (256,), (64,)


@cache
def emit_llvm(front_end, *options):
    command = [toolchain.find(clang.CLANG), *FRONT_ENDS[front_end][0].split(), "-nogpuinc", "-nogpulib", "-w", *options]
    return subprocess.run([*command, "-S", "-emit-llvm", "-o", "-", SOURCE], stdout=subprocess.PIPE, check=True).stdout


# Each case yields a launch, and is sent the arguments as the kernel left them.


def scan(warp):
    out, _ = yield Launch("scan", [0 * INTS, INTS], *GRID)
    assert_array_equal(out, INTS.reshape(4, 64).cumsum(axis=1).ravel())


def transpose(warp):
    matrix = FLOATS[: 13 * 19].reshape(13, 19)
    out, *_ = yield Launch("transpose", [np.zeros((19, 13), "f"), matrix, np.int32(13), np.int32(19)], (24, 16), (8, 8))
    assert_array_equal(out, matrix.T)


def stencil(warp):
    out, *_ = yield Launch("stencil", [0 * FLOATS[:250], FLOATS, np.int32(250)], *GRID)
    assert_array_equal(out, np.correlate(FLOATS[:250], [1, -2, 3, -4, 5], "same"))


def private_arrays(warp):
    (rows,) = yield Launch("sort_rows", [INTS.reshape(32, 8)], (32,), (16,))
    assert_array_equal(rows, np.sort(INTS.reshape(32, 8)))


def struct_by_value(warp):
    circle = np.array((-1, 5, (3, 4)), np.dtype("i1, f8, 2f4", align=True))
    out, *_ = yield Launch("distances", [0 * FLOATS[:128], FLOATS, circle.tobytes()], (128,), (64,))
    assert_allclose(out, 10 - np.hypot(*(FLOATS.reshape(128, 2) - (3, 4)).T), atol=1e-4)


def dynamic_shared_memory(warp):
    data, _ = yield Launch("reverse", [INTS, Local(4 * 64)], *GRID)
    assert_array_equal(data, INTS.reshape(4, 64)[:, ::-1].ravel() + INTS % 256)


def histogram(warp):
    data = INTS.view(np.uint8)[:1000]
    counts, total, *_ = yield Launch("histogram", [np.zeros(16, "u4"), np.zeros(1, "f"), data, np.int32(1000)], *GRID)
    assert_array_equal(counts, np.bincount(data % 16, minlength=16))
    assert total == 1000


def three_dimensions(warp):
    (out,) = yield Launch("grid", [np.zeros((10, 9, 8), np.int32)], (8, 9, 10), (2, 3, 5))
    assert_array_equal(out, np.tensordot([10000, 100, 1], np.indices(out.shape), 1))


def pointers_to_anywhere(warp):
    out, _ = yield Launch("anywhere", [0 * INTS, INTS], *GRID)
    at = np.arange(256)
    assert_array_equal(out, np.choose(at % 3, [INTS, 1000 + at % 64, at]) * np.where(at % 2, 2, -1))


def warp_reduction(warp):
    out, _ = yield Launch("warp_sums", [np.zeros(256 // warp, np.int32), INTS], *GRID)
    assert_array_equal(out, INTS.reshape(-1, warp).sum(axis=1))


def votes(warp):
    in_warp, in_block, _ = yield Launch("ranks", [0 * INTS, 0 * INTS, INTS], *GRID)
    ayes = (INTS > 0).reshape(-1, warp)
    assert_array_equal(in_warp, (ayes.cumsum(axis=1) - ayes).ravel())
    assert_array_equal(in_block, ayes.reshape(4, 64).sum(axis=1).repeat(64))


CASES = [scan, transpose, stencil, private_arrays, struct_by_value, dynamic_shared_memory, histogram, three_dimensions]
CASES += [pointers_to_anywhere]
WARP_CASES = [warp_reduction, votes]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_kernels(any_driver, front_end, level):
    is_opencl = any_driver.name != VULKAN
    warp = is_opencl and FRONT_ENDS[front_end][1]  # lavapipe's subgroups are narrower than any warp
    cases = [case(warp) for case in CASES + WARP_CASES * bool(warp)]
    result = compile_ir(emit_llvm(front_end, level, "-DANYWHERE"), any_driver.target)
    *results, _ = any_driver.run(result, [*map(next, cases), Launch("report", [np.int32(-3)])])
    assert any_driver.printed == "-3 and -4.50 1099511627776 x%\n"
    for case, arguments in zip(cases, results, strict=True):
        with pytest.raises(StopIteration):
            case.send(arguments)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_no_pointer_stays_generic_without_need(front_end, level):
    assert "Generic" not in compile_ir(emit_llvm(front_end, level)).disassemble()
