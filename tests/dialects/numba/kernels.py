"""Kernels for numba-cuda. Running this file writes the IR of each beside it, compressed.

That needs the packages numba-cuda and nvidia-nvvm, but no GPU. The tests need neither.
"""

import gzip
import math
from pathlib import Path
from types import SimpleNamespace

from numba import cuda, float32, int32
from numba.cuda import dispatcher
from numba.cuda.compiler import _compile_pyfunc_with_fixup

EVERY_LANE = 0xFFFFFFFF


def scan(data):
    tile = cuda.shared.array(0, int32)  # dynamic
    t, step = cuda.threadIdx.x, 1
    tile[t] = data[cuda.grid(1)]
    while step < tile.size:
        cuda.syncthreads()
        before = tile[t - step] if t >= step else 0
        cuda.syncthreads()
        tile[t] += before
        step *= 2
    data[cuda.grid(1)] = tile[t]


def transpose(out, matrix):
    tile = cuda.shared.array((8, 9), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = matrix[cuda.blockIdx.y * 8 + y, cuda.blockIdx.x * 8 + x]
    cuda.syncthreads()
    out[cuda.blockIdx.x * 8 + y, cuda.blockIdx.y * 8 + x] = tile[x, y]


@cuda.jit(device=True)
def clamped(values, at):
    return values[min(max(at, 0), values.size - 1)]


def stencil(out, values):
    window = cuda.local.array(3, float32)
    for at in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        for k in range(3):
            window[k] = clamped(values, at + k - 1)
        out[at] = math.hypot(window[0], window[2]) + math.floor(window[1] / 3)


def warps(out, values):
    at = cuda.grid(1)
    total = value = values[at]
    for by in (16, 8, 4, 2, 1):
        total += cuda.shfl_xor_sync(EVERY_LANE, total, by)
    out[0, at] = total
    out[1, at] = cuda.popc(cuda.ballot_sync(EVERY_LANE, value > 0) & cuda.lanemask_lt())
    out[2, at] = cuda.any_sync(EVERY_LANE, value > 95)
    out[3, at] = cuda.match_any_sync(EVERY_LANE, value & 3)
    out[4, at] = cuda.syncthreads_count(int32(value > 0))


def statistics(out, values):
    value = values[cuda.grid(1)]
    cuda.atomic.add(out, 0, value)
    cuda.atomic.max(out, 1, value)
    if cuda.grid(1) == 3:
        print("value", cuda.grid(1), value)


SIGNATURES = {
    scan: "void(i4[::1])",
    transpose: "void(f4[:, ::1], f4[:, ::1])",
    stencil: "void(f4[::1], f4[::1])",
    warps: "void(i4[:, ::1], i4[::1])",
    statistics: "void(f4[::1], f4[::1])",
}

if __name__ == "__main__":
    dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(8, 0))  # device functions ask
    for kernel, signature in SIGNATURES.items():
        library, _ = _compile_pyfunc_with_fixup(kernel, signature, device=False, cc=(8, 0), abi="numba")
        for number, text in enumerate(library.llvm_strs):
            file = Path(__file__).with_name(f"{kernel.__name__}-{number}.ll.gz")
            file.write_bytes(gzip.compress(text.encode(), mtime=0))
