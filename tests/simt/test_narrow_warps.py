"""Lavapipe has no subgroups as wide as a warp. To run that lowering on Vulkan, a warp here has 8 lanes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from spirvgen.dialects.cuda_hip import warps
from tests.support import compile_ir

LANES = np.arange(8)
VALUES = np.int32([5, -3, 8, 13, -21, 34, 55, -89])
SEGMENT = 24 << 8  # shuffles stay within 8 lanes
CALLS = {
    f"shfl.sync.down.i32(i32 255, i32 %x, i32 3, i32 {SEGMENT | 31})": VALUES[np.where(LANES < 5, LANES + 3, LANES)],
    f"shfl.sync.up.i32(i32 255, i32 %x, i32 2, i32 {SEGMENT})": VALUES[np.where(LANES < 2, LANES, LANES - 2)],
    f"shfl.sync.bfly.i32(i32 255, i32 %x, i32 5, i32 {SEGMENT | 31})": VALUES[LANES ^ 5],
    f"shfl.sync.idx.i32(i32 255, i32 %x, i32 6, i32 {SEGMENT | 31})": VALUES[6],
    "read.ptx.sreg.laneid()": LANES,
}


@pytest.mark.parametrize("block", [(16, 1), (8, 2), (4, 4)], ids=str)
@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.partition("(")[0])
def test_warp_operations(device_named, monkeypatch, call, block):
    monkeypatch.setattr(warps, "width", lambda _: 8)
    source = f"""
        target triple = "nvptx64-nvidia-cuda"
        define ptx_kernel void @k(ptr %values) {{
          %column = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          %row = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
          %first = mul i32 %row, {block[0]}
          %thread = add i32 %first, %column
          %own = getelementptr i32, ptr %values, i32 %thread
          %x = load i32, ptr %own
          %y = call i32 @llvm.nvvm.{call}
          store i32 %y, ptr %own
          ret void
        }}"""
    device = device_named("vulkan")
    device.load(result := compile_ir(source, device.target))
    assert result.kernels["k"].full_subgroups == call.startswith("shfl")
    values, _ = device.launch("k", [np.tile(VALUES, 2)], (*block, 1), 1)
    assert_array_equal(values.reshape(2, 8), np.broadcast_to(CALLS[call], (2, 8)))
