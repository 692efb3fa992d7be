"""The families of builtins, run on each driver against numpy."""

import itertools

import numpy as np
import pytest

import spirvgen
from tests.support import compile_opencl
from tools.drivers import DRIVERS, Image, Launch, Local, Pipe, Sampler, target_of

RANDOM = np.random.default_rng(4)
CL3 = ["-cl-std=CL3.0", "-cl-no-stdinc", "-include", "opencl-c.h"]
PUT = "#define PUT(x) out[n++ * get_global_size(0) + get_global_id(0)] = (x)\n"


@pytest.fixture
def driver(any_driver):
    return any_driver


def build(driver, source, *extensions, level="O2"):
    return compile_opencl(PUT + source, target_of(driver.name, extensions), level=level, clang_options=CL3)


def run(driver, module, *arguments, size=1, group=None, **options):
    launch = Launch("k", arguments, (size,), (group or size,), **options)
    return driver.run(module, [launch], timeout=60)[0]


def not_on_pocl(driver, what):
    if driver.name == "pocl":
        pytest.skip(f"PoCL has no {what}")


def only_on_intel(driver, what):
    if driver.name != "intel":
        pytest.skip(f"only Intel's driver has {what}")


def exclusive(scan, identity):
    return np.concatenate([[identity], scan[:-1]])


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_c11_atomics(driver, level):
    source = """
    kernel void k(global atomic_int *s, global atomic_uint *u, global atomic_float *f, global atomic_long *l,
                  global atomic_flag *flag, global int *x, int order, int scope) {
        int v = x[get_global_id(0)];
        atomic_fetch_add(s, v);
        atomic_fetch_min_explicit(s + 1, v, memory_order_relaxed);
        atomic_fetch_xor_explicit(s + 2, v, order, scope);
        atomic_fetch_max_explicit(u, v, memory_order_acq_rel, memory_scope_device);
        atomic_fetch_sub(l, (long)v << 32);
        atomic_fetch_add(f, v);
        atomic_fetch_min(f + 1, v);
        float seen = atomic_load_explicit(f + 2, memory_order_acquire);
        while (!atomic_compare_exchange_weak(f + 2, &seen, seen + 0.5f));
        if (!atomic_flag_test_and_set(flag)) atomic_fetch_add(s + 3, 1);
        atomic_flag_clear(flag + 1);
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
        atomic_store_explicit(u + 1, 7, memory_order_release);
    }"""
    x = RANDOM.integers(-1000, 1000, 256, np.int32)
    buffers = np.zeros(4, np.int32), np.zeros(2, np.uint32), np.zeros(3, np.float32), np.zeros(1, np.int64)
    arguments = *buffers, np.int32([0, 1]), x, np.int32(0), np.int32(2)
    s, u, f, wide, flags, *_ = run(driver, build(driver, source, level=level), *arguments, size=256, group=16)
    assert s.tolist() == [x.sum(), x.min(), np.bitwise_xor.reduce(x), 1]
    assert u.tolist() == [x.view(np.uint32).max(), 7]
    assert f.tolist() == [x.sum(), x.min(), 128]
    assert wide[0] == -int(x.sum()) << 32
    assert flags[0] and not flags[1]


def test_work_group_functions(driver):
    source = """
    #define OVERLOAD __attribute__((overloadable, convergent))
    int OVERLOAD work_group_scan_inclusive_mul(int), OVERLOAD work_group_reduce_xor(int);
    int OVERLOAD work_group_scan_exclusive_logical_and(int);
    kernel void k(global int *out, global int *x) {
        int n = 0, v = x[get_global_id(0)];
        PUT(work_group_reduce_add(v));
        PUT(work_group_scan_inclusive_min(v));
        PUT(work_group_scan_inclusive_max((uint)v));
        PUT(work_group_scan_exclusive_add((float)v));
        PUT(work_group_broadcast(v, 3));
        PUT(!!work_group_any(v == x[5]) + 2 * !!work_group_all(v == x[5]));
        PUT(work_group_scan_inclusive_mul(v));
        PUT(work_group_reduce_xor(v));
        PUT(work_group_scan_exclusive_logical_and(v));
    }"""
    x = np.int32([5, -3, 9, 2, -7, 11, 0, 4])
    expected = [
        *(x.sum(), np.minimum.accumulate(x), np.maximum.accumulate(x.view(np.uint32)).view(np.int32)),
        *(exclusive(x.cumsum(), 0), x[3], 1, x.cumprod(), np.bitwise_xor.reduce(x)),
        exclusive(np.logical_and.accumulate(x), 1),
    ]
    out, _ = run(driver, build(driver, source), np.zeros((len(expected), 8), np.int32), x, size=8)
    assert out.tolist() == [np.broadcast_to(row, 8).tolist() for row in expected]


def check_sub_groups(driver, calls, *extensions):
    """Each call's expected values are a function of its sub-group's data, which is eight long."""
    body = "".join(f"PUT({call});" for call in calls)
    source = f"""
    __attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *out, global int *x) {{
        int n = 0, v = x[get_global_id(0)], i = get_sub_group_local_id();
        global uint *own = (global uint *)x + 8 * get_sub_group_id();
        {body}
    }}"""
    x = RANDOM.integers(-99, 99, 40, np.int32)
    out, _ = run(driver, build(driver, source, *extensions), np.zeros((len(calls), 2, 8), np.int32), x, size=16)
    for found, (call, expect) in zip(out, calls.items(), strict=True):
        expected = [np.broadcast_to(expect(x[start : start + 8], x[start + 8 : start + 16]), 8) for start in (0, 8)]
        np.testing.assert_array_equal(found, expected, call)


INDEX = np.arange(8)


def test_sub_group_functions(driver):
    calls = {
        "get_sub_group_size() + 16 * get_num_sub_groups()": lambda v, _: 40,
        "sub_group_reduce_max(v)": lambda v, _: v.max(),
        "sub_group_scan_exclusive_add(v)": lambda v, _: exclusive(v.cumsum(), 0),
        "sub_group_broadcast(v, 2)": lambda v, _: v[2],
        "!!sub_group_any(v > 80)": lambda v, _: (v > 80).any(),
        "sub_group_shuffle(v, 7 - i)": lambda v, _: v[::-1],
        "sub_group_shuffle_xor(v, 1)": lambda v, _: v[INDEX ^ 1],
        "sub_group_ballot(v > 0).x": lambda v, _: ((v > 0) << INDEX).sum(),
        "sub_group_rotate(v, -3)": lambda v, _: np.roll(v, 3),
        "sub_group_clustered_rotate(v, 1, 4)": lambda v, _: np.roll(v.reshape(2, 4), -1, 1).ravel(),
    }
    check_sub_groups(driver, calls)


def test_non_uniform_sub_group_functions(driver):
    not_on_pocl(driver, "non-uniform arithmetic")
    calls = {
        "sub_group_non_uniform_scan_inclusive_min(v)": lambda v, _: np.minimum.accumulate(v),
        "sub_group_non_uniform_reduce_xor(v)": lambda v, _: np.bitwise_xor.reduce(v),
        "sub_group_non_uniform_scan_inclusive_logical_or(v > 0)": lambda v, _: np.logical_or.accumulate(v > 0),
        "sub_group_clustered_reduce_add(v, 2)": lambda v, _: v + v[INDEX ^ 1],
        "sub_group_non_uniform_broadcast(v, 1)": lambda v, _: v[1],
        "sub_group_non_uniform_broadcast(v, get_num_sub_groups())": lambda v, _: v[2],
        "!!sub_group_elect()": lambda v, _: INDEX == 0,
        "!!sub_group_non_uniform_all_equal(v)": lambda v, _: 0,
        "sub_group_ballot_exclusive_scan(sub_group_ballot(v > 0))": lambda v, _: exclusive((v > 0).cumsum(), 0),
        "get_sub_group_lt_mask().x": lambda v, _: (1 << INDEX) - 1,
        "sub_group_rotate(v, 2)": lambda v, _: np.roll(v, -2),
    }
    check_sub_groups(driver, calls, "SPV_KHR_subgroup_rotate")


@pytest.mark.parametrize("extensions", [[], ["SPV_INTEL_subgroups"]], ids=["expanded", "native"])
def test_intel_sub_group_functions(driver, extensions):
    calls = {
        "intel_sub_group_shuffle((int2)(0, v), 5).y": lambda v, _: v[5],
        "intel_sub_group_shuffle_xor(v, 6)": lambda v, _: v[INDEX ^ 6],
        "intel_sub_group_shuffle_down(v, -v, 3)": lambda v, _: np.concatenate([v, -v])[3:11],
        "intel_sub_group_shuffle_up(-v, v, 3)": lambda v, _: np.concatenate([-v, v])[5:13],
        "intel_sub_group_block_read2(own).y": lambda _, following: following,
        "(intel_sub_group_block_write(own + 24, v + 1), sub_group_barrier(2), own[24 + i])": lambda v, _: v + 1,
    }
    check_sub_groups(driver, calls, *extensions)


@pytest.mark.parametrize("is_native", [False, True])
def test_bit_fields_and_dot_products(driver, is_native):
    if is_native:
        not_on_pocl(driver, "bit or dot product instructions")
    source = """
    kernel void k(global uint *out, global uint2 *x, global uint2 *fields) {
        int n = 0;
        uint a = x[get_global_id(0)].x, b = x[get_global_id(0)].y;
        uint offset = fields[get_global_id(0)].x, count = fields[get_global_id(0)].y;
        PUT(bitfield_insert((uint2)a, (uint2)b, offset, count).y);
        PUT(bitfield_extract_unsigned(a, offset, count));
        PUT(bitfield_extract_signed(a, offset, count));
        PUT(bit_reverse(a));
        PUT(dot(as_uchar4(a), as_char4(b)));
        PUT(dot_4x8packed_ss_int(a, b));
        PUT(dot_acc_sat(as_uchar4(a), as_uchar4(b), 0xFFFF0000));
        PUT(dot_acc_sat_4x8packed_su_int(a, b, INT_MIN));
    }"""
    fields = np.uint32([(0, 0), (0, 32), (32, 0), (31, 1), (5, 0), (4, 9), (0, 1), (16, 16)])
    x = RANDOM.integers(0, 2**32, (8, 2), np.uint32)
    module = build(driver, source, *["SPV_KHR_bit_instructions", "SPV_KHR_integer_dot_product"] * is_native)
    out, *_ = run(driver, module, np.zeros((8, 8), np.uint32), x, fields, size=8)
    for found, pair, (offset, count) in zip(out.T, x, fields.tolist(), strict=True):
        (a, b), mask = pair.tolist(), (1 << count) - 1
        field = a >> offset & mask
        (ua, ub), (sa, sb) = (pair.view(type).reshape(2, 4).astype(int) for type in (np.uint8, np.int8))
        expected = [
            *(a & ~(mask << offset) | (b & mask) << offset, field, field - (2 * field >> count << count)),
            *(int(f"{a:032b}"[::-1], 2), ua @ sb, sa @ sb),
            *(min(ua @ ub + 0xFFFF0000, 2**32 - 1), max(sa @ ub, 0) - 2**31),
        ]
        assert found.tolist() == [number % 2**32 for number in expected]


def test_conversions_round_and_saturate(driver):
    x = np.float32([-300.5, -1.5, -0.25, 0.5, 2.5, 127.5, 200.75, 1e6])
    whole = x.astype(np.int32)
    calls = {
        "convert_char_sat_rte(v)": np.rint(x).clip(-128, 127),
        "convert_uchar2_sat_rtp((float2)v).y": np.ceil(x).clip(0, 255),
        "convert_int_rtn(v)": np.floor(x),
        "convert_uchar_sat((int)v)": whole.clip(0, 255),
        "convert_short_sat((uint)(int)v)": whole.view(np.uint32).clip(0, 32767),
        "convert_char_sat((int)v)": whole.clip(-128, 127),
        "convert_ulong_sat((int)v) != 0": whole > 0,
        "convert_float_rtp((int)v | 0x1000001) - convert_float_rtz((int)v | 0x1000001)": 2 * (whole >= 0),
        "(vstore_half_rtp(v / 1024 + 1025, 0, (half *)&bits), vload_half(0, (half *)&bits))": np.ceil(x / 1024 + 1025),
    }
    body = "".join(f"PUT({call});" for call in calls)
    source = (
        f"kernel void k(global int *out, global float *x) {{ int n = 0, bits; float v = x[get_global_id(0)]; {body} }}"
    )
    out, _ = run(driver, build(driver, source), np.zeros((len(calls), 8), np.int32), x, size=8)
    for found, (call, expected) in zip(out, calls.items(), strict=True):
        np.testing.assert_array_equal(found, expected, call)


def test_bfloat16_conversions(driver):
    source = """
    #define OVERLOAD __attribute__((overloadable))
    ushort2 OVERLOAD intel_convert_bfloat162_as_ushort2(float2);
    float2 OVERLOAD intel_convert_as_bfloat162_float2(ushort2);
    kernel void k(global float2 *x) { *x = intel_convert_as_bfloat162_float2(intel_convert_bfloat162_as_ushort2(*x)); }
    """
    (out,) = run(driver, build(driver, source), np.float32([257, -259]))  # ties, which go to the even neighbour
    assert out.tolist() == [256, -260]


def test_asynchronous_copies(driver):
    source = """
    event_t __attribute__((overloadable)) async_work_group_copy_2D2D(
        local void *, size_t, const global void *, size_t, size_t, size_t, size_t, size_t, size_t, event_t);
    kernel void k(global int *out, global int *x, local int *tile) {
        prefetch(x, 8);
        event_t events[2];
        events[0] = async_work_group_strided_copy(tile, x, 4, 3, 0);
        events[1] = async_work_group_copy_2D2D(tile, 4, x, 9, sizeof(int), 2, 3, 8, 2, 0);
        wait_group_events(2, events);
        barrier(CLK_LOCAL_MEM_FENCE);
        events[0] = async_work_group_copy((global int2 *)out, (local int2 *)tile, 5, 0);
        wait_group_events(1, events);
    }"""
    x = np.arange(64, dtype=np.int32)
    out, *_ = run(driver, build(driver, source), np.zeros(10, np.int32), x, Local(64), size=4)
    assert out.tolist() == [*x[:12:3], *x.reshape(8, 8)[1:4, 1:3].ravel()]


def test_address_space_queries(driver):
    not_on_pocl(driver, "way to tell address spaces apart")
    source = """
    kernel void k(global int *out) {
        int n = 0, *p = out;
        PUT(to_global(p) == out);
        PUT(get_fence(p) & CLK_GLOBAL_MEM_FENCE);
    }"""
    assert run(driver, build(driver, source, level="O0"), np.zeros(2, np.int32))[0].tolist() == [1, 2]


def test_images_of_each_kind(driver):
    source = """
    kernel void k(global float4 *out, image1d_t line, image1d_array_t lines, image2d_array_t planes, image3d_t box,
                  write_only image3d_t written, read_write image2d_t both, sampler_t given) {
        int n = 0;
        PUT(read_imagef(line, given, 0.25f));
        PUT(read_imagef(lines, (int2)(3, 1)));
        PUT(read_imagef(planes, given, (float4)(0.125f, 1, 1, 0)));
        PUT(read_imagef(box, (int4)(3, 2, 1, 0)));
        PUT(convert_float4(get_image_dim(box)));
        PUT((float4)(get_image_array_size(lines), get_image_array_size(planes), get_image_height(planes),
                     HAS_BYTES(both)));
        write_imagef(written, (int4)(1, 2, 1, 0), 9);
        write_imageui(both, (int2)(0, 1), read_imageui(both, (int2)0) + 1);
    }"""
    has_bytes = "1" if driver.name == "vulkan" else "get_image_channel_data_type(image) == CLK_UNSIGNED_INT8"
    source = f"#define HAS_BYTES(image) {has_bytes}\n{source}"
    box = RANDOM.integers(0, 99, (2, 3, 4, 4)).astype(np.float32)
    images = Image(box[0, 0], "IMAGE1D"), Image(box[0], "IMAGE1D_ARRAY"), Image(box, "IMAGE2D_ARRAY")
    images += Image(box, "IMAGE3D"), Image(box, "IMAGE3D"), Image(np.full((2, 2, 4), 200, np.uint8))
    out, *_, written, both, _ = run(
        driver, build(driver, source), np.zeros((6, 4), np.float32), *images, Sampler(True, filter="LINEAR")
    )
    expected = [box[0, 0, :2].mean(0), box[0, 1, 3], box[1, 2, 0], box[1, 2, 3], [4, 3, 2, 0], [3, 2, 3, 1]]
    np.testing.assert_allclose(out, expected)
    assert (written.pixels[1, 2, 1] == 9).all() and (both.pixels[1, 0] == 201).all()


@pytest.mark.parametrize(("name", "version"), [*itertools.product(DRIVERS, ["1.0", "1.4"]), ("vulkan", "1.5")])
def test_integer_texels_keep_their_sign(driver_named, name, version):
    source = """
    kernel void k(global int *out, image2d_t s, image2d_t u, sampler_t given) {
        vstore4((int4)(read_imagei(s, 0).x, read_imageui(u, 0).x, read_imagei(s, given, (int2)0).x,
                       read_imageui(u, given, (int2)0).x), 0, out);
    }"""
    driver = driver_named(name)
    module = compile_opencl(source, spirvgen.Target(driver.target.environment, spirv_version=version))
    images = Image(np.full((1, 1, 4), -56, np.int8)), Image(np.full((1, 1, 4), 200, np.uint8))
    assert run(driver, module, np.zeros(4, np.int32), *images, Sampler())[0].tolist() == [-56, 200, -56, 200]


def test_pipes(driver):
    only_on_intel(driver, "pipes")
    source = """
    kernel void produce(write_only pipe int2 p) {
        reserve_id_t id = work_group_reserve_write_pipe(p, get_local_size(0));
        int2 packet = (int2)(get_local_id(0), 7);
        if (is_valid_reserve_id(id)) {
            write_pipe(p, id, get_local_id(0), &packet);
            work_group_commit_write_pipe(p, id);
        }
    }
    kernel void consume(read_only pipe int2 p, global int2 *out) {
        *out++ = (int2)(get_pipe_num_packets(p), get_pipe_max_packets(p));
        while (read_pipe(p, out) == 0) out++;
    }"""
    pipe = Pipe(8, 16)
    launches = [Launch("produce", [pipe], (4,), (4,)), Launch("consume", [pipe, np.zeros((6, 2), np.int32)])]
    _, (_, out) = driver.run(build(driver, source), launches, timeout=60)
    assert out.tolist() == [[4, 16], [0, 7], [1, 7], [2, 7], [3, 7], [0, 0]]


@pytest.mark.parametrize(("level", "entries"), [("O0", []), ("O2", ["k"])])
def test_device_side_enqueue(driver, level, entries):
    only_on_intel(driver, "device-side enqueue")
    source = """
    kernel void k(global int *out, int step) {
        clk_event_t first;
        size_t sizes[2] = {2, 2};
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1, 3, 1), 0, NULL, &first,
                       ^{ out[get_global_id(0)] = step; });
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_2D(sizes), 1, &first, NULL,
                       ^(local void *scratch) { out[get_global_linear_id()] += get_global_id(1) + 1; }, 16u);
        release_event(first);
        out[4] = get_kernel_work_group_size(^{ out[5] = 1; }) > 0;
    }"""
    binary = compile_opencl(source, level=level, clang_options=["-cl-std=CL2.0"], entries=entries).binary
    out, _ = run(driver, binary, np.zeros(6, np.int32), np.int32(10), enqueues=True)
    assert out.tolist() == [1, 11, 12, 12, 1, 0]


@pytest.mark.parametrize("name", DRIVERS)
def test_printf(driver_named, name):
    driver = driver_named(name)
    run(
        driver,
        build(driver, 'kernel void k(int n) { printf("%d %s %.1f %v2hld\\n", n, "text", 0.5f, (int2)(1, n)); }'),
        np.int32(7),
    )
    assert driver.printed == "7 text 0.5 1,7\n"
