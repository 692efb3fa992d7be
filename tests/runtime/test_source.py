"""`spirvgen.jit.from_source`: CUDA C++ and OpenCL C, from their text to a launch."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spirvgen
from spirvgen import CompileError, UsageError
from spirvgen.jit import SourceError, from_source
from spirvgen.jit.clang import translate
from spirvgen.runtime import LaunchError, Local, Texture
from tests.runtime.remote import remote_fixture
from tools import clang, toolchain
from tools.drivers import VULKAN

CUDA = """
#include <cuda_fp16.h>
#warning mind the gap
namespace tables { __constant__ float weights[2]; }

extern "C" __global__ void places(int *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * gridDim.x * blockDim.x + x] = SCALE * y + x + __CUDA_ARCH__;
}
namespace math {
__global__ void blend(__half *out, const float *x) {
  out[threadIdx.x] = __float2half(tables::weights[0] * sinf(x[threadIdx.x]) + tables::weights[1]);
}
}
template <typename T, int N> __global__ void fill(T *out) { assert(N > 0); out[threadIdx.x] = N; }
namespace { __global__ void größe(int *x) { *x = 7; } }
__global__ void twice(int *x) { *x *= 2; }
__global__ void twice(float *x) { *x *= 2; }

__global__ void reverse(float *out, cudaTextureObject_t texture) {
  extern __shared__ float row[];
  row[threadIdx.x] = tex1D<float>(texture, threadIdx.x + 1.0f);
  __syncthreads();
  out[threadIdx.x] = row[blockDim.x - 1 - threadIdx.x];
}
__device__ void *never_called() { return malloc(4); }
void on_the_host(int *x) { places<<<1, 1>>>(x); }
"""
OPENCL = """
kernel void rotate_groups(global int *data, local int *kept) {
  kept[get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = kept[(get_local_id(0) + STEP) % get_local_size(0)];
}"""
on_two_drivers = pytest.mark.parametrize("driver_name", ["intel", VULKAN])


@remote_fixture
def module(device):
    sys.path.append(str(clang.lay_out_cuda_wheels(Path("site").absolute())))
    options = ["-DSCALE=100", "--std=c++17", "-arch=compute_75", "--fmad=false"]
    return from_source(CUDA, options=options, name_expressions=["fill<int, 3>", "&fill<float,2+2>"], device=device)


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(clang.lay_out_cuda_wheels(tmp_path / "site packages"))


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """Counts how often clang has run."""
    script, log = tmp_path / "counting-clang", tmp_path / "runs"
    script.write_text(f'#!/bin/sh\necho >> {shlex.quote(str(log))}\nexec {toolchain.find(clang.CLANG)} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("SPIRVGEN_CLANG", str(script))
    return lambda: len(log.read_text())


@on_two_drivers
def test_grids_options_and_variables(device, module):
    out = np.zeros((6, 8), np.int32)
    module.get_function("places")((2, 3), (4, 2), (out,))
    assert_array_equal(out, 100 * np.arange(6)[:, None] + np.arange(8) + 750)
    x, halves = np.linspace(0, 3, 8, dtype="f"), device.zeros(8, np.float16)
    module.program.write("tables::weights", [2, 5])
    module.get_function("math::blend").enqueue(1, (8, 1, 1), [halves, x]).wait()
    assert_allclose(halves.read(), 2 * np.sin(x) + 5, rtol=1e-3)
    assert "<source>:3:2: warning: mind the gap" in module.log


@on_two_drivers
def test_templates_shared_memory_and_textures(device, module):
    for name, out in (("fill<int, 3>", np.zeros(4, np.int32)), ("&fill<float,2+2>", np.zeros(4, "f"))):
        module.get_function(name)((1,), (3,), (out,))
        assert out.tolist() == [3 + ("float" in name)] * 3 + [0]
    module.get_function("reverse")(1, 4, (out, Texture(np.float32([0, 2, 4, 8, 16]), filter="linear")), shared_mem=16)
    assert out.tolist() == [12, 6, 3, 1]


def test_a_name_beyond_ascii_in_an_anonymous_namespace(device, lavapipe, module):
    module.get_function("größe")(1, 1, (out := np.zeros(1, np.int32),))
    assert out == 7


def test_a_wrong_name_or_launch_is_explained(device, lavapipe, module):
    reverse, out = module.get_function("reverse"), np.zeros(4, "f")
    for attempt, complaint in [
        (lambda: module.get_function("twice"), r"overloaded.*_Z5twicePi for twice\(int\*\)"),
        (lambda: module.get_function("fill<int, 9>"), "no kernel 'fill<int, 9>'.*math::blend"),
        (lambda: reverse(1, 4, (out,)), r"takes 2 arguments \(out, texture\), not 1"),
        (lambda: reverse(1, 4, out), "the arguments are a tuple"),
        (lambda: reverse(1.5, 4, (out, out)), "the grid is one to three integers"),
        (lambda: reverse(1, 4, (out, None), shared_mem=1 << 30), "local memory"),
    ]:
        with pytest.raises(LaunchError, match=complaint):
            attempt()


def test_opencl_c(device):
    data = np.arange(8, dtype=np.int32)
    kernel = from_source(OPENCL, "opencl", options=["-DSTEP=1"], device=device).get_function("rotate_groups")
    kernel(2, 4, (data, Local(16)))
    assert data.tolist() == [1, 2, 3, 0, 5, 6, 7, 4]


def test_a_file_from_windows_on_a_device_given_by_words(device, lavapipe):
    text, out = "\ufeff#define N \\\r\n 3\r\nkernel void k(global int *x) { *x = N; }\r\n", np.zeros(1, np.int32)
    from_source(text, "opencl", device="vulkan").get_function("k")(1, 1, (out,))
    assert out[0] == 3


def test_what_spirvgen_refuses_has_its_line(device, lavapipe, module):
    with pytest.raises(CompileError, match=r"<source>:2:.*malloc"):
        from_source("__global__ void k(void **x) {\n*x = malloc(4);\n}", device=device)


def test_the_errors_of_clang_come_through(wheels):
    with pytest.raises(SourceError) as caught:
        from_source("__global__ void k(int *x) {\n  *x = missing;\n}", name_expressions=["absent<int>"])
    assert "<source>:2:8: error: use of undeclared identifier 'missing'\n    2 |   *x = missing;" in str(caught.value)
    places = [(one.code, one.file, one.line) for one in caught.value.diagnostics[:2]]
    assert places == [("source", "<source>", 2), ("source", "<name expression>", 1)]
    with pytest.raises(SourceError, match="unknown argument: '--quickly'"):
        from_source("", "opencl", options=["--quickly"])


@pytest.mark.parametrize(
    ("arguments", "keywords", "complaint"),
    [
        ([b"bytes"], {}, "the source is text"),
        (["", "metal"], {}, "'cuda' or 'opencl'"),
        ([""], {"options": "-DX"}, "options is a list of strings"),
        (["", "opencl"], {"name_expressions": ["k"]}, "only CUDA"),
        (["void helper(void) {}", "opencl"], {}, "no kernel function"),
        (["template <int> __global__ void k() {}"], {}, "in name_expressions"),
        (["__global__ void k() {}\n__device__ void f() {}"], {"name_expressions": ["f"]}, "'f' is no __global__"),
    ],
)
def test_misuse(wheels, arguments, keywords, complaint):
    with pytest.raises(UsageError, match=complaint):
        from_source(*arguments, **keywords)


def test_a_missing_piece_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", [])
    monkeypatch.delitem(sys.modules, "nvidia", raising=False)
    with pytest.raises(CompileError, match=r"pip install 'spirvgen\[cuda\]'"):
        from_source("")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CompileError, match=r"(?s)clang is not on PATH.*apt-get install"):
        from_source("", "opencl")


def test_clang_runs_again_only_when_something_has_changed(runs, tmp_path):
    header = tmp_path / "odd #folder$" / "step.h"
    header.parent.mkdir()
    header.write_text("#define STEP 1")
    source, options = f'#include "step.h"\n{OPENCL}', [f"-I{header.parent}"]
    first = translate(source, "opencl", options)
    assert (translate(source, "opencl", options), runs()) == (first, 1)
    written = header.stat()
    header.write_text("#define STEP 2 ")
    os.utime(header, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert (translate(source, "opencl", options) != first, runs()) == (True, 2)
    translate(source, "opencl", [*options, "-DMORE"])
    assert runs() == 3


def test_the_example_compiles_nothing_the_second_time(runs, tmp_path):
    paths = [Path(spirvgen.__file__).parents[1], clang.lay_out_cuda_wheels(tmp_path)]
    environment = os.environ | toolchain.driver_environment(VULKAN) | {"SPIRVGEN_DEVICE": "vulkan"}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, paths))
    command = [sys.executable, "-X", "importtime", paths[0] / "examples/raw_kernel.py"]
    for compiles in (True, False):
        finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        printed = [list(map(float, re.findall(r"\d+", line))) for line in finished.stdout.splitlines()]
        assert printed == [np.add.reduceat(np.arange(250), range(0, 250, 64)).tolist()] * 2
        assert (runs(), "spirvgen.driver.pipeline" in finished.stderr) == (1, compiles)


WMMA = """
#include <mma.h>
using namespace nvcuda::wmma;
__constant__ float start;
struct Filler { char bytes[112]; };  // so that the address of the variables has no room beside the arguments
template <bool from_variable> __global__ void square(float *c, const half *a, Filler) {
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> total;
  fill_fragment(total, from_variable ? start : 5);
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, a, 16);
  mma_sync(total, left, right, total);
  store_matrix_sync(c, total, 16, mem_row_major);
}"""


def test_wmma_gets_cooperative_matrices_where_the_block_allows(lavapipe):
    sys.path.append(str(clang.lay_out_cuda_wheels(Path("site").absolute())))
    module = from_source(WMMA, name_expressions=["square<false>", "square<true>"], device=lavapipe)
    module.program.write("start", 5)
    a = np.arange(256, dtype=np.float16).reshape(16, 16) % 7
    for name, block, has_own_module in [("false", (32,), True), ("false", (4, 8), False), ("true", (32,), False)]:
        kernel, c = module.get_function(f"square<{name}>"), np.zeros((16, 16), np.float32)
        kernel(1, block, (c, a, bytes(112)))
        assert_array_equal(c, a @ a + 5)
        assert (module._program_for(kernel.name, block) is not module.program) == has_own_module


@on_two_drivers
def test_a_parameter_may_have_the_name_of_an_added_one(device):
    source = "kernel void k(global int *out, int dynamic_shared_size) { *out = dynamic_shared_size; }"
    out = np.zeros(1, np.int32)
    from_source(source, "opencl", device=device).get_function("k")(1, 1, (out, 7))
    assert out[0] == 7
