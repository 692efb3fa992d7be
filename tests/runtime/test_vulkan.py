"""What only the runtime for Vulkan does."""

import dataclasses
import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spirvgen import Reflection, Target
from spirvgen.runtime import Device, LaunchError, Local, Sampler
from spirvgen.runtime.vulkan import api
from tests.runtime.remote import remote_fixture
from tests.support import compile_ir, compile_opencl

pytestmark = pytest.mark.usefixtures("lavapipe")

SOURCE = """
typedef struct { long words[20]; } large;
global int counts[1000] = {[999] = 5};
global int *global last = &counts[999];

kernel void count(global int *out) { *out = ++*last + counts[0]++; }
kernel void indirect(global long *out, char c, large s) { out[get_global_id(0) - 3] = c + s.words[19]; }
kernel void grid(global uint *out) {
    vstore4((uint4)(get_work_dim(), get_local_size(0), get_local_size(1), get_global_offset(1)), 0, out);
}
kernel void tiles(global int *data, local int *a, local short *b) {
    size_t i = get_local_id(0), mirror = get_local_size(0) - 1 - i;
    a[i] = data[i], b[i] = 100 * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = a[mirror] + b[mirror];
}
kernel void aligned(global ulong *out) { *out = (ulong)out % 128; }

constant sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
kernel void borders(global float4 *out, image2d_t red, image2d_t whole, image3d_t cube, sampler_t given) {
    out[0] = read_imagef(red, border, (int2)(-1, 0));
    out[1] = convert_float4(read_imageui(whole, given, (int2)(9, 0)));
    out[2] = read_imagef(red, smooth, (float2)(1, 0.25f));
    out[3] = read_imagef(cube, border, (int4)(1, 0, 1, 0));
}
kernel void volume(global float *out, image3d_t cube, sampler_t given) {
    *out = read_imagef(cube, given, (float4)(0.75f)).x;
}
kernel void texels(write_only image1d_buffer_t to, read_write image2d_array_t both) {
    int4 at = (int4)(1, 0, 1, 0);
    write_imagei(to, 2, read_imagei(both, at));
    write_imagei(both, at, -1);
}
__attribute__((intel_reqd_sub_group_size(2))) kernel void pairs(void) {}
"""

ATOMICS = """
define spir_kernel void @k(ptr addrspace(1) %float, ptr addrspace(1) %double) {
  atomicrmw fadd ptr addrspace(1) %float, float 0.5 monotonic
  atomicrmw fadd ptr addrspace(1) %double, double 0.5 monotonic
  ret void
}"""

CUBE = np.arange(8, dtype=np.float32).reshape(2, 2, 2)


@remote_fixture
def result(device):
    return compile_opencl(SOURCE, device.target, clang_options=["-cl-std=CL2.0"])


@remote_fixture
def program(device, result):
    return device.load(result.binary, Reflection.from_json(result.reflection.to_json()))


def launched(program, kernel, out, *arguments, global_size=1, **grid):
    program.launch(kernel, out, *arguments, global_size=global_size, **grid)
    return out.tolist()


def test_each_loaded_program_keeps_its_own_globals(device, result):
    first, second = device.load(result), device.load(result)
    assert [launched(one, "count", np.zeros(1, np.int32)) for one in (first, first, second)] == [[6], [8], [6]]


def test_a_block_too_large_to_push(program):
    assert program.kernels["indirect"].is_indirect
    for c in (1, 2):
        assert launched(program, "indirect", np.zeros(1, np.int64), c, np.arange(20).tobytes(), offset=3) == [19 + c]


@pytest.mark.parametrize(
    ("grid", "expected"),
    [
        ({"global_size": 1000}, [1, 125, 1, 0]),
        ({"global_size": (8, 1), "offset": (0, 7)}, [2, 8, 1, 7]),
        ({"global_size": (8, 48, 1)}, [3, 8, 16, 0]),
        ({"global_size": (8, 48), "workgroup_size": (2, 3)}, [2, 2, 3, 0]),
    ],
)
def test_grids(program, grid, expected):
    assert launched(program, "grid", np.zeros(4, np.uint32), **grid) == expected


def test_grids_beyond_the_device(program):
    with pytest.raises(LaunchError, match=r"\(65537, 1, 1\) workgroups of \(1, 1, 1\), and the device allows"):
        launched(program, "grid", np.zeros(4, np.uint32), global_size=65537)
    with pytest.raises(LaunchError, match="32 bits"):
        launched(program, "grid", np.zeros(4, np.uint32), global_size=2, offset=2**32 - 1)


def test_local_sizes_change_between_launches(program):
    for size in (3, 64, 3):
        data, sizes = np.arange(size, dtype=np.int32), {"global_size": size, "workgroup_size": size}
        assert launched(program, "tiles", data, Local(4 * size), Local(2 * size), **sizes)[::-1] == [
            101 * index for index in range(size)
        ]


def test_buffers_are_aligned_as_on_opencl(program):
    assert launched(program, "aligned", np.ones(1, np.uint64)) == [0]


def test_samplers(program):
    images = CUBE[1], np.ones((2, 2, 4), np.uint16), CUBE
    out = launched(program, "borders", np.ones((4, 4), np.float32), *images, Sampler(addressing="clamp"))
    assert_allclose(out, [[0, 0, 0, 1], [0, 0, 0, 0], [4.5, 0, 0, 1], [5, 0, 0, 1]])


def test_a_sampler_for_a_volume_must_be_normalized(program):
    with pytest.raises(LaunchError, match="a 3d image needs normalized=True"):
        launched(program, "volume", np.zeros(1, np.float32), CUBE, Sampler())
    assert launched(program, "volume", np.zeros(1, np.float32), CUBE, Sampler(normalized=True)) == [7]


def test_storage_images(program):
    both = CUBE.astype(np.int32)
    assert launched(program, "texels", np.zeros(3, np.int32), both) == [0, 0, 5]
    assert_array_equal(both.ravel(), [0, 1, 2, 3, 4, -1, 6, 7])


def test_an_image_beyond_the_device(device):
    with pytest.raises(LaunchError, match="2d images have at most the shape"):
        device.image(np.zeros((1, 2**20), np.uint8))


def test_a_subgroup_size_that_the_device_lacks(program):
    with pytest.raises(LaunchError, match="needs subgroups of 2 work-items, and the device offers"):
        program.launch("pairs", global_size=2)


def test_what_the_device_lacks_is_named(device, result):
    for complaint, change in {
        "Vulkan 1.9": {"environment": "vulkan1.9"},
        "the feature shaderFloat128": {"features": ("shaderInt8", "shaderFloat128")},
        "VK_KHR_new, the property shaderNew": {"device_extensions": ("VK_KHR_new",), "properties": ("shaderNew",)},
        "is for opencl, and the device takes vulkan": {"environment": "opencl"},
    }.items():
        with pytest.raises(LaunchError, match=complaint):
            device.load(result.binary, dataclasses.replace(result.reflection, **change))


@pytest.mark.parametrize("environment", [None, "vulkan1.2"])
def test_atomics_with_and_without_the_devices_extensions(device, environment):
    result = compile_ir(ATOMICS, Target(environment) if environment else device.target)
    assert ("VK_EXT_shader_atomic_float" in result.reflection.device_extensions) == (not environment)
    single, double = np.ones(1, np.float32), np.ones(1)
    device.load(result).launch("k", single, double, global_size=64)
    assert single == double == 33


def test_everything_is_freed_with_its_last_reference(result):
    made, initialize = weakref.WeakSet(), api.Handle.__init__
    api.Handle.__init__ = lambda self, *x, **y: made.add(self) or initialize(self, *x, **y)
    gc.disable()
    try:
        program = Device("vulkan").load(result)
        launched(program, "volume", np.zeros(1, np.float32), CUBE, Sampler(normalized=True))
        launched(program, "indirect", np.zeros(1, np.int64), 0, bytes(160), offset=3)
        assert made
        del program
        assert not made
    finally:
        api.Handle.__init__ = initialize
        gc.enable()
