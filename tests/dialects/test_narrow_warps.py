"""Lavapipe has no subgroups as wide as a warp. But in a block of 8 threads, one serves as a partly filled warp."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.support import compile_ir
from tools.drivers import Launch

LANES = np.arange(8)
VALUES = np.int32([5, -3, 8, 13, -21, 34, 55, -89])
SEGMENT = 24 << 8  # shuffles stay within 8 lanes
CALLS = {
    f"shfl.sync.down.i32(i32 255, i32 %x, i32 3, i32 {SEGMENT | 31})": VALUES[np.where(LANES < 5, LANES + 3, LANES)],
    f"shfl.sync.up.i32(i32 255, i32 %x, i32 2, i32 {SEGMENT})": VALUES[np.where(LANES < 2, LANES, LANES - 2)],
    f"shfl.sync.bfly.i32(i32 255, i32 %x, i32 5, i32 {SEGMENT | 31})": VALUES[LANES ^ 5],
    f"shfl.sync.idx.i32(i32 255, i32 %x, i32 6, i32 {SEGMENT | 31})": VALUES[6],
    "vote.ballot.sync(i32 255, i1 %is_negative)": 0b10010010,
    "match.any.sync.i32(i32 255, i32 %parity)": (VALUES[:, None] % 2 == VALUES % 2) @ (1 << LANES),
    "read.ptx.sreg.laneid()": LANES,
}


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.partition("(")[0])
def test_warp_operations(vulkan, call):
    source = f"""
        target triple = "nvptx64-nvidia-cuda"
        define ptx_kernel void @k(ptr %values) {{
          %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          %own = getelementptr i32, ptr %values, i32 %thread
          %x = load i32, ptr %own
          %is_negative = icmp slt i32 %x, 0
          %parity = and i32 %x, 1
          %y = call i32 @llvm.nvvm.{call}
          store i32 %y, ptr %own
          ret void
        }}"""
    result = compile_ir(source, vulkan.target)
    assert result.kernels["k"].subgroup_size == 32
    narrowed = replace(result.reflection, kernels={"k": replace(result.kernels["k"], subgroup_size=None)})
    [[values]] = vulkan.run(result.binary, [Launch("k", [VALUES], (8,), (8,))], reflection=narrowed)
    assert_array_equal(values, CALLS[call])
