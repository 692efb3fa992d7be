"""Run transpose.cu on an OpenCL or Vulkan device: `python examples/cuda_on_opencl.py [CLANG]`."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import spirvgen
from spirvgen.runtime import Device

TILE = 8
CLANG_OPTIONS = ["--cuda-device-only", "--cuda-gpu-arch=sm_70", "-nocudainc", "-nocudalib", "-O2", "-emit-llvm", "-c"]

clang = sys.argv[1] if len(sys.argv) > 1 else "clang"
nvvm = subprocess.check_output([clang, *CLANG_OPTIONS, Path(__file__).with_name("transpose.cu"), "-o", "-"])

device = Device()
program = device.load(spirvgen.compile(nvvm, device.target))

rows, columns = 20, 30
matrix = np.arange(rows * columns, dtype=np.float32).reshape(rows, columns)
transposed = np.empty((columns, rows), np.float32)

# CUDA's transpose<<<grid, block>>>. `global_size` counts threads where CUDA counts blocks.
block = np.array([TILE, TILE])
grid = (np.array([columns, rows]) + block - 1) // block
program.launch("transpose", transposed, matrix, rows, columns, global_size=grid * block, workgroup_size=block)

np.testing.assert_array_equal(transposed, matrix.T)
print("transposed: matches numpy")
