"""The runtime on a real device."""

import ctypes
import dataclasses
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spirvgen import Reflection, Target
from spirvgen.runtime import Device, LaunchError, Local, Sampler
from tests.runtime.remote import remote_fixture
from tests.support import compile_ir, compile_opencl
from tools.drivers import ALL_DRIVERS

OPENCL = """
typedef struct { char tag; double weight; } item;

kernel void axpy(global float *y, const global float *x, float a, uint n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += x ? a * x[i] : a;
}
kernel void values(global double *out, char c, float3 v, item s) {
    vstore4((double4)(c, v.z, s.tag, s.weight), 0, out);
}
__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void reverse(global int *data, local int *tile) {
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[3 - get_local_id(0)];
}
kernel void shift(write_only image2d_t to, read_only image2d_t from, sampler_t how) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, how, at + (int2)(1, 0)));
}
"""

SHAPES = """
kernel void shapes(global int *out, image1d_t a, image1d_buffer_t b, image1d_array_t c, image2d_array_t d,
                   image3d_t e) {
    int4 at = (int4)(3, 2, 1, 0);
    vstore4((int4)(read_imagei(a, 3).x, read_imagei(b, 3).x, read_imagei(c, at.xy).x, read_imagei(d, at).x), 0, out);
    out[4] = read_imagei(e, at).x;
}
"""

ODD_TYPES = """
define spir_kernel void @odd(ptr addrspace(1) %out, i1 %a, i24 %b, i128 %c, <5 x i16> %d, bfloat %e, <4 x i1> %f) {
  %a.wide = zext i1 %a to i64
  %b.wide = sext i24 %b to i64
  %c.high = lshr i128 %c, 64
  %c.wide = trunc i128 %c.high to i64
  %d.last = extractelement <5 x i16> %d, i32 4
  %d.wide = zext i16 %d.last to i64
  %e.wide = fptosi bfloat %e to i64
  %f.bits = bitcast <4 x i1> %f to i4
  %f.wide = zext i4 %f.bits to i64
"""
ODD_TYPES += "".join(
    f"%{x}.at = getelementptr i64, ptr addrspace(1) %out, i32 {i}\nstore i64 %{x}.wide, ptr addrspace(1) %{x}.at\n"
    for i, x in enumerate("abcdef")
)
ODD_TYPES += "ret void\n}"

ITEM = np.dtype([("tag", "i1"), ("weight", "f8")], align=True)


@remote_fixture
def result(device):
    return compile_opencl(OPENCL, device.target, clang_options=["-cl-kernel-arg-info"])


@remote_fixture
def program(device, result):
    return device.load(result.binary, Reflection.from_json(result.reflection.to_json()))


def floats(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def axpy(program, y, x, a=2, n=8, **grid):
    program.launch("axpy", y, x, a, n, **{"global_size": 8, "workgroup_size": 4} | grid)
    return y


def test_arrays_are_updated_in_place(program):
    assert_array_equal(axpy(program, floats(8), floats(8), np.float64(2), np.int64(6)), [0, 3, 6, 9, 12, 15, 6, 7])


def test_views_keep_their_meaning(program):
    whole = floats(16)
    axpy(program, whole[::2], np.broadcast_to(np.float32(1), 8))
    assert_array_equal(whole, floats(16) + np.tile([2, 0], 8))
    assert_array_equal(axpy(program, np.zeros((4, 2), np.float32).T, floats(2, 4)), 2 * floats(2, 4))


def test_one_array_twice_is_one_buffer(program):
    both = floats(8)
    assert_array_equal(axpy(program, both, both), 3 * floats(8))


@pytest.mark.parametrize("height", [1, 3])
def test_a_workgroup_one_item_wide_runs_each_item_once(device, height):
    source = """kernel void k(global int *count, const global int *given, global char *text) {
        atomic_inc(count);
        if (given[0]) return;
        for (int i = 0; i < given[1]; i++) text[i] = text[i + 3];
        count[1] = 1;
    }"""
    program, count = device.load(compile_opencl(source, device.target)), np.zeros(2, np.int32)
    given, text = np.array([0, 3], np.int32), np.zeros(16, np.int8)
    program.launch("k", count, given, text, global_size=(1, height), workgroup_size=(1, height))
    assert list(count) == [height, 1]


def test_a_write_through_a_const_pointer_comes_back(device):
    source = "kernel void k(const global int *p, int x) { if (x) *(global int *)p = x; }"
    program, array = device.load(compile_opencl(source, device.target, level="O0")), np.zeros(1, np.int32)
    program.launch("k", array, 7, global_size=1)
    assert array[0] == 7
    array.flags.writeable = False
    program.launch("k", array, 0, global_size=1)
    with pytest.raises(LaunchError, match="wrote through a const pointer"):
        program.launch("k", array, 8, global_size=1)


def test_null_and_empty(program):
    assert_array_equal(axpy(program, floats(8), None), floats(8) + 2)
    assert_array_equal(axpy(program, floats(8), floats(0), n=0), floats(8))
    assert_array_equal(axpy(program, floats(8), floats(8), global_size=0), floats(8))


def test_the_workgroup_size_is_honoured(device):
    source = """kernel void k(global int *out) {
        out[0] = get_local_size(0), out[1] = get_local_size(1), out[2] = get_num_groups(0);
    }"""
    program, out = device.load(compile_opencl(source, device.target)), np.zeros(3, np.int32)
    for x, y in ((3, 5), (12, 1)):
        program.launch("k", out, global_size=(24, 5), workgroup_size=(x, y))
        assert out.tolist() == [x, y, 24 // x]


def test_offset(program):
    assert_array_equal(axpy(program, floats(8), None, global_size=4, offset=4), [0, 1, 2, 3, 6, 7, 8, 9])


def test_buffers_stay_on_the_device(device, program):
    y, x = device.buffer(np.zeros((2, 4), np.float32)), device.buffer(floats(8))
    axpy(program, y, x)
    x.write(np.ones(8, np.float32))
    assert_array_equal(axpy(program, y, x).read(), 2 * floats(2, 4) + 2)


def test_threads_share_a_program(program):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda a: axpy(program, np.zeros(8, np.float32), floats(8), a), range(64)))
    assert_array_equal(results, np.outer(range(64), range(8)))


def test_values(program):
    class Item(ctypes.Structure):
        _fields_ = (("tag", ctypes.c_byte), ("weight", ctypes.c_double))

    for item in (np.array((5, 0.25), ITEM), np.array((5, 0.25), ITEM).tobytes(), Item(5, 0.25)):
        out = np.zeros(4)
        program.launch("values", out, -3, (1, 2, 3.5), item, global_size=1)
        assert_array_equal(out, [-3, 3.5, 5, 0.25])


def test_types_that_opencl_c_lacks(device):
    out, program = np.zeros(6, np.int64), device.load(compile_ir(ODD_TYPES, device.target))
    program.launch("odd", out, True, -5, 7 << 64, np.arange(5), 259.0, [1, 1, 0, 1], global_size=1)
    assert_array_equal(out, [1, -5, 7, 4, 260, 0b1011])


def test_local_memory_and_a_fixed_workgroup_size(program):
    data = np.arange(8, dtype=np.int32)
    program.launch("reverse", data, Local(16), global_size=8)
    assert_array_equal(data, [3, 2, 1, 0, 7, 6, 5, 4])


def test_arrays_as_images(program):
    out, pixels = np.zeros((2, 3, 4), np.float32), floats(2, 3, 4)
    program.launch("shift", out, pixels, Sampler(), global_size=(3, 2))
    assert_array_equal(out, pixels[:, [1, 2, 2]])


def test_normalized_images_on_the_device(device, program):
    out = device.image(np.zeros((2, 3, 4), np.float32))
    pixels = device.image(floats(2, 3, 4).astype(np.uint8), normalized=True)
    program.launch("shift", out, pixels, Sampler(addressing="clamp"), global_size=(3, 2))
    assert_allclose(out.read() * 255, np.pad(floats(2, 3, 4)[:, 1:], [(0, 0), (0, 1), (0, 0)]), atol=1e-3)


@pytest.mark.parametrize("driver_name", ALL_DRIVERS)  # WebGPU lacks two of them
def test_each_type_of_image(device):
    program = device.load(compile_opencl(SHAPES, device.target))
    out, cube = np.zeros(5, np.int32), np.arange(24, dtype=np.int32).reshape(2, 3, 4)
    program.launch("shapes", out, cube[0, 0], cube[0, 1], cube[0], cube, -cube, global_size=1)
    assert_array_equal(out, [3, 7, 11, 23, -23])


def test_an_image_that_is_only_measured_may_hold_anything(device):
    source = "kernel void k(global int *out, image2d_t image) { *out = get_image_width(image); }"
    program, out = device.load(compile_opencl(source, device.target)), device.zeros(1, np.int32)
    for width, dtype in enumerate((np.float32, np.int32, np.uint8), 2):
        program.launch("k", out, device.image(np.zeros((2, width, 4), dtype)), global_size=1)
        assert out.read() == width


BAD_LAUNCHES = {
    "no kernel 'axpi'; it has axpy, values": ("axpi",),
    r"takes 4 arguments \(float\* y, float\* x, float a, uint n\), not 1": ("axpy", floats(8)),
    r"'axpy': argument 3 \(uint n\): takes an integer, not 8.0": ("axpy", floats(8), None, 2, 8.0),
    "from 0 to 4294967295, not -1": ("axpy", floats(8), None, 2, -1),
    "takes a real number, not '2'": ("axpy", floats(8), None, "2", 8),
    "too large": ("axpy", floats(8), None, 1e300, 8),
    r"argument 0 \(float\* y\): takes float32, not float64": ("axpy", np.zeros(8), None, 2, 8),
    r"takes a numpy array, a Buffer or None, not \[1.0\]": ("axpy", [1.0], None, 2, 8),
    "read-only": ("axpy", np.frombuffer(bytes(32), np.float32), None, 2, 8),
    "overlaps": ("axpy", (shared := floats(16))[::2], shared[4:12], 2, 8),
    "from -128 to 127, not 128": ("values", np.zeros(4), 128, (1, 2, 3), bytes(16)),
    "a sequence of 3 numbers, not 1": ("values", np.zeros(4), 1, 1, bytes(16)),
    "16 bytes, not 9.*align=True": ("values", np.zeros(4), 1, (1, 2, 3), np.zeros((), "i1,f8")),
    r"16 bytes, as a numpy structured scalar.*not \(1, 2\)": ("values", np.zeros(4), 1, (1, 2, 3), (1, 2)),
    r"takes Local\(size_in_bytes\), not 16": ("reverse", np.zeros(8, np.int32), 16),
    "bytes of local memory, and the device has": ("reverse", np.zeros(8, np.int32), Local(2**30)),
    "takes a Sampler, not None": ("shift", floats(2, 2), floats(2, 2), None),
    r"\(height, width\).*this one has \(2, 2, 3\)": ("shift", floats(2, 2, 3), floats(2, 2), Sampler()),
    "not 'float64'": ("shift", np.zeros((2, 2)), floats(2, 2), Sampler()),
}


@pytest.mark.parametrize("complaint", BAD_LAUNCHES)
def test_bad_arguments(program, complaint):
    with pytest.raises(LaunchError, match=complaint):
        program.launch(*BAD_LAUNCHES[complaint], global_size=8)


@pytest.mark.parametrize(
    ("kernel", "grid", "complaint"),
    [
        ("axpy", {"global_size": 8.0}, "one to three integers"),
        ("axpy", {"global_size": (1, 1, 1, 1)}, "one to three integers"),
        ("axpy", {"global_size": 8, "workgroup_size": 0}, "1 or more"),
        ("axpy", {"global_size": 8, "workgroup_size": 3}, "no multiple"),
        ("axpy", {"global_size": 8, "workgroup_size": (4, 2)}, "no multiple"),
        ("axpy", {"global_size": 2**20, "workgroup_size": 2**20}, "that the device allows"),
        ("axpy", {"global_size": 8, "offset": (0, 0)}, "differ in their dimensions"),
        ("reverse", {"global_size": 8, "workgroup_size": 8}, r"fixes it at \(4, 1, 1\)"),
    ],
)
def test_bad_grids(program, kernel, grid, complaint):
    with pytest.raises(LaunchError, match=complaint):
        program.launch(kernel, **grid)


def test_bad_memory(device, program):
    mistakes = {
        "belongs to another Device": lambda: axpy(program, Device(device.name).buffer(floats(8)), None),
        "takes float32, not int32": lambda: axpy(program, device.buffer(np.zeros(8, np.int32)), None),
        "doesn't fit": lambda: device.buffer(floats(8)).write(floats(9)),
        "can't hold an array of object": lambda: device.buffer(np.array([None])),
        "a 2d image, not a 1d one": lambda: program.launch("shift", device.image(floats(2), "1d"), 0, 0, global_size=1),
        "needs normalized=True": lambda: Sampler(addressing="repeat"),
        "number of bytes": lambda: Local(-1),
    }
    for complaint, mistake in mistakes.items():
        with pytest.raises(LaunchError, match=complaint):
            mistake()


def test_modules_that_the_driver_would_abort_on_never_reach_it(opencl, device, result):
    for complaint, change in {
        "SPIR-V 1.6": {"spirv_version": "1.6"},
        "32-bit pointers": {"pointer_bits": 32},
        "SPV_KHR_fma, the FMAKHR capability": {"extensions": ("SPV_KHR_fma",), "capabilities": ("FMAKHR",)},
        "is for vulkan1.3, and the device takes opencl": {"environment": "vulkan1.3"},
        "imports helper": {"imports": ("helper",)},
    }.items():
        with pytest.raises(LaunchError, match=complaint):
            device.load(result.binary, dataclasses.replace(result.reflection, **change))
    with pytest.raises(LaunchError, match="and its Reflection"):
        device.load(result.binary)
    with pytest.raises(LaunchError, match="cut short"):
        device.load(result.binary[:41], result.reflection)


def test_choosing_a_device(device):
    assert Device(f"{device.target.environment[:6]} {device.name.upper()}").name == device.name
    assert Target.from_device(device) == Target.from_device(device.native) == device.target
    with pytest.raises(LaunchError, match=f"there are .*{re.escape(device.name)}"):
        Device("no such thing")


def test_sharing_a_queue_with_pyopencl(opencl, device):
    context = cl.Context([device.native])
    queue, copy = cl.CommandQueue(context), np.empty(8, np.float32)
    cl.enqueue_copy(queue, copy, Device(queue).buffer(floats(8)).native)
    assert_array_equal(copy, floats(8))


ADVERTISED = """
define linkonce_odr spir_func i32 @reverse(i32 %x) noinline {
  %y = call i32 @llvm.bitreverse.i32(i32 %x)
  ret i32 %y
}
define spir_kernel void @advertised(ptr addrspace(1) %bits, ptr addrspace(1) %float, ptr addrspace(1) %double,
                                    ptr addrspace(1) %long, i32 %x) {
  %reversed = call spir_func i32 @reverse(i32 %x)
  store i32 %reversed, ptr addrspace(1) %bits
  atomicrmw add ptr addrspace(1) %long, i64 4294967296 monotonic
"""
ADVERTISED += "".join(
    f"atomicrmw fadd ptr addrspace(1) %{type}, {type} 0.5 monotonic\n"
    f"%{type}.next = getelementptr {type}, ptr addrspace(1) %{type}, i32 1\n"
    f"atomicrmw fmax ptr addrspace(1) %{type}.next, {type} -2.0 monotonic\n"
    for type in ("float", "double")
)
ADVERTISED += "ret void\n}"


def test_the_extensions_that_a_device_advertises_work(opencl, device):
    result = compile_ir(ADVERTISED, device.target)
    wanted = {"bit_instructions", "linkonce_odr", "shader_atomic_float_add", "shader_atomic_float_min_max"}
    assert list(result.reflection.extensions) == [name for name in device.target.extensions if name[8:] in wanted]
    arrays = [np.zeros(1, np.uint32), np.float32([1, -3]), np.float64([1, -1]), np.zeros(1, np.int64)]
    device.load(result).launch("advertised", *arrays, 3, global_size=64)
    assert [array.tolist() for array in arrays] == [[0xC0000000], [33, -2], [33, -1], [2**38]]


def test_every_device_can_store_halves(device):
    source = "kernel void narrow(global half *out, global float *in) { vstore_half(in[1], 1, out); }"
    out = np.zeros(2, np.float16)
    device.load(compile_opencl(source, device.target)).launch("narrow", out, floats(2), global_size=1)
    assert_array_equal(out, [0, 1])


def test_half_is_there_only_if_the_device_says_so(opencl, device):
    source = "define spir_func half @f(half %x) {\n%y = fadd half %x, %x\nret half %y\n}"
    is_declared = "Float16" in compile_ir(source, device.target).reflection.capabilities
    assert is_declared == ("cl_khr_fp16" in device.native.extensions)


def test_a_spirv_atomic_on_a_generic_pointer_links(opencl):
    source = """
        declare spir_func i32 @_Z18__spirv_AtomicIAddPU3AS4iiii(ptr addrspace(4), i32, i32, i32)
        define spir_kernel void @k(ptr addrspace(1) %out) {
          %slot = alloca ptr addrspace(4)
          %generic = addrspacecast ptr addrspace(1) %out to ptr addrspace(4)
          store volatile ptr addrspace(4) %generic, ptr %slot
          %hidden = load volatile ptr addrspace(4), ptr %slot
          call spir_func i32 @_Z18__spirv_AtomicIAddPU3AS4iiii(ptr addrspace(4) %hidden, i32 1, i32 0, i32 3)
          ret void
        }"""
    out = np.zeros(1, np.int32)
    opencl.load(compile_ir(source, opencl.target)).launch("k", out, global_size=2)
    assert out[0] == 6
