"""`llvm.spv.wave.*`, in a workgroup of 4, which is one subgroup on each driver."""

import subprocess

import numpy as np
from numpy.testing import assert_array_equal

from tests.support import compile_ir
from tools import clang, toolchain
from tools.drivers import Launch

VALUES = np.int32([5, -3, 8, 5])
PORTABLE = {
    "__gpu_lane_id()": [0, 1, 2, 3],
    "__gpu_lane_mask()": 15,
    "__gpu_ballot(mask, x > 0)": 0b1101,
    "__gpu_read_first_lane_u32(mask, x)": 5,
    "__gpu_shuffle_idx_u32(mask, id ^ 1, x, 4)": [-3, 5, 5, 8],
    "__gpu_shuffle_idx_f64(mask, 2, x * 0.5, 4)": 4,
    "__gpu_is_first_in_lane(mask)": [1, 0, 0, 0],
    "__gpu_num_threads(0) + __gpu_num_blocks(1) + __gpu_block_id(2)": 5,
    "(__gpu_sync_threads(), __gpu_sync_lane(mask), __gpu_num_lanes() >= 4)": 1,
}
CALLS = {
    "i1 @llvm.spv.wave.all(i1 %positive)": 0,
    "i1 @llvm.spv.wave.any(i1 %positive)": 1,
    "i1 @llvm.spv.wave.is.first.lane()": [1, 0, 0, 0],
    "i1 @llvm.spv.wave.readlane.i1(i1 %positive, i32 1)": 0,
    "i32 @llvm.spv.wave.active.countbits(i1 %positive)": 3,
    "i32 @llvm.spv.wave.reduce.sum.i32(i32 %x)": 15,
    "i32 @llvm.spv.wave.reduce.min.i32(i32 %x)": -3,
    "i32 @llvm.spv.wave.reduce.max.i32(i32 %x)": 8,
    "i32 @llvm.spv.wave.reduce.umin.i32(i32 %x)": 5,
    "i32 @llvm.spv.wave.reduce.umax.i32(i32 %x)": -3,
    "float @llvm.spv.wave.reduce.sum.f32(float %real)": np.float32(15).view("i4"),
    "float @llvm.spv.wave.reduce.min.f32(float %real)": np.float32(-3).view("i4"),
}


def check(driver, source, expected):
    launch = Launch("k", [np.zeros((len(expected), 4), "i4"), VALUES], (4,), (4,))
    [[out, _]] = driver.run(compile_ir(source, driver.target), [launch])
    for row, (call, values) in zip(out, expected.items(), strict=True):
        assert_array_equal(row, values, call)


def test_the_portable_header(any_driver):
    lines = "".join(f"out[{4 * row} + id] = {call};\n" for row, call in enumerate(PORTABLE))
    source = f"""
        #include <gpuintrin.h>
        __gpu_kernel void k(__gpu_global int *out, __gpu_global int *in) {{
          int id = __gpu_thread_id(0), x = in[id];
          uint64_t mask = __gpu_lane_mask();
          {lines}
        }}"""
    for level in ("-O0", "-O2"):
        command = [
            toolchain.find(clang.CLANG),
            "--target=spirv64",
            "-ffreestanding",
            level,
            "-S",
            "-emit-llvm",
            "-xc",
            "-",
            "-o",
            "-",
        ]
        check(
            any_driver,
            subprocess.run(command, input=source.encode(), stdout=subprocess.PIPE, check=True).stdout,
            PORTABLE,
        )


def test_votes_and_reductions(any_driver):
    lines = "".join(
        f"""%r{row} = call {call}
        %w{row} = {"zext" if call.startswith("i1") else "bitcast"} {call.split()[0]} %r{row} to i32
        %p{row} = getelementptr [4 x i32], ptr addrspace(1) %out, i32 {row}, i32 %id
        store i32 %w{row}, ptr addrspace(1) %p{row}
        """
        for row, call in enumerate(CALLS)
    )
    source = f"""
        define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
          %id = call i32 @llvm.spv.thread.id.i32(i32 0)
          %own = getelementptr i32, ptr addrspace(1) %in, i32 %id
          %x = load i32, ptr addrspace(1) %own
          %positive = icmp sgt i32 %x, 0
          %real = sitofp i32 %x to float
          {lines}
          ret void
        }}"""
    check(any_driver, source, CALLS)
