"""Time batched products on an OpenCL driver: ours, beside clang's own lowering and a plain triple loop.

Each work-item multiplies one pair of float matrices. Every result is checked against numpy. The contenders take turns
and the best of many short runs counts, so that noise falls on all alike.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import subprocess
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import spirvgen
from tools import clang, toolchain
from tools.drivers import DRIVERS

_KERNEL = """
#define GLOBAL __attribute__((address_space(1)))
typedef float matrix __attribute__((matrix_type(N, N)));
__attribute__((overloadable, const)) unsigned long get_global_id(unsigned);

__attribute__((device_kernel)) void product(GLOBAL float *c, GLOBAL float *a, GLOBAL float *b) {
  unsigned long start = get_global_id(0) * N * N;
  a += start, b += start, c += start;
  BODY
}
"""
WITH_MATRIX_TYPES = """
  matrix x = __builtin_matrix_column_major_load(a, N, N, N), y = __builtin_matrix_column_major_load(b, N, N, N);
  __builtin_matrix_column_major_store(x * y, c, N);
"""
WITH_LOOPS = """
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++) {
      float sum = 0;
      for (int k = 0; k < N; k++) sum += a[k * N + i] * b[j * N + k];
      c[j * N + i] = sum;
    }
"""


def emit_llvm(body: str, size: int, *options: str) -> bytes:
    command = [str(toolchain.find(clang.CLANG)), "-x", "c", "-target", "spirv64", "-fenable-matrix", "-O2", *options]
    command += [f"-DN={size}", "-S", "-emit-llvm", "-o", "-", "-"]
    source = _KERNEL.replace("BODY", body).encode()
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, check=True).stdout


def peer_module(name: str, ir: bytes) -> tuple[str, bytes]:
    """By llc where that gives a valid module, else by us."""
    llc = subprocess.run([toolchain.find("llc-22"), "-O0", "-filetype=obj", "-o", "-"], input=ir, capture_output=True)
    check = subprocess.run([toolchain.find("spirv-val"), "-"], input=llc.stdout, capture_output=True)
    if llc.returncode == check.returncode == 0:
        return f"{name}, llc", llc.stdout
    return f"{name}, spirvgen", spirvgen.compile(ir).binary


def contenders(size: int, contract: bool) -> dict[str, bytes]:
    """All contract, or none does."""
    flags = [f"-ffp-contract={'fast' if contract else 'off'}"]
    intrinsics = emit_llvm(WITH_MATRIX_TYPES, size, *flags, "-Xclang", "-disable-llvm-passes")
    return dict(
        [
            *((f"ours -O{level}", spirvgen.compile(intrinsics, opt_level=level).binary) for level in (0, 2)),
            peer_module("clang's lowering", emit_llvm(WITH_MATRIX_TYPES, size, *flags)),
            peer_module("triple loop", emit_llvm(WITH_LOOPS, size, *flags)),
        ]
    )


def best_times(driver: str, modules: dict[str, bytes], size: int, elements: int, rounds: int) -> dict[str, float]:
    """Nanoseconds for each product. This loads the driver, so it runs in a process of its own."""
    os.environ.update(toolchain.ONE_THREAD, PYOPENCL_NO_CACHE="1", POCL_KERNEL_CACHE="0")
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    warnings.filterwarnings("ignore", "Non-empty compiler output")
    import pyopencl as cl

    from tools.drivers.opencl import Device

    context, batch = Device(driver).context, elements // size**2
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    c, a, b = arrays = np.random.default_rng(0).random((3, batch, size, size), np.float32)
    expected = b @ a  # numpy's rows are our columns
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in arrays]
    kernels = {name: cl.Kernel(cl.Program(context, module).build(), "product") for name, module in modules.items()}
    for name, kernel in kernels.items():
        cl.enqueue_copy(queue, buffers[0], np.zeros_like(c))
        kernel(queue, (batch,), None, *buffers)
        cl.enqueue_copy(queue, c, buffers[0])
        np.testing.assert_allclose(c, expected, rtol=1e-5, err_msg=name)
    best = dict.fromkeys(kernels, float("inf"))
    for _ in range(rounds):
        for name, kernel in kernels.items():
            event = kernel(queue, (batch,), None, *buffers)
            event.wait()
            best[name] = min(best[name], (event.profile.end - event.profile.start) / batch)
    return best


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark.matrices", description=__doc__)
    parser.add_argument("--driver", choices=DRIVERS, default=DRIVERS[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[4, 8, 16])
    parser.add_argument("--contract", action="store_true", help="let every contender use fused multiply-add")
    parser.add_argument("--elements", type=int, default=1 << 16, help="of each operand, over the whole batch")
    parser.add_argument("--rounds", type=int, default=1000)
    options = parser.parse_args(arguments)
    os.environ.update(toolchain.driver_environment(options.driver))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for size in options.sizes:
            modules = contenders(size, options.contract)
            times = pool.submit(best_times, options.driver, modules, size, options.elements, options.rounds).result()
            for name, time in times.items():
                print(f"{f'{size}x{size}':8}{name:28}{time:9.1f} ns a product{len(modules[name]):9} bytes", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
