"""The builtins that spirvgen itself has to carry out on Vulkan, run on lavapipe against numpy and exact arithmetic."""

import itertools
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import spirvgen
from tests.support import compile_ir, compile_opencl
from tools.drivers import Driver, Image, Launch, Local, Sampler, target_of

RANDOM = np.random.default_rng(7)
PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define OVERLOAD __attribute__((overloadable, convergent))
#define PUT(x) out[n++ * get_global_size(0) * get_global_size(1) * get_global_size(2) + get_global_linear_id()] = (x)
"""
DTYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"},
    **{"long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"},
}


def build(source, *extensions, level="O2"):
    return compile_opencl(
        PRELUDE + source, target_of("vulkan", extensions), level=level, clang_options=["-cl-std=CL2.0"]
    )


def exclusive(scan, identity):
    return np.concatenate([[identity], scan[:-1]])


def test_work_group_functions_span_subgroups(vulkan):
    module = build("""
    int OVERLOAD work_group_scan_exclusive_xor(int), OVERLOAD work_group_reduce_logical_and(int);
    kernel void k(global long *out, global int *x) {
        int n = 0, v = x[get_global_linear_id()], sum = 0;
        PUT(work_group_reduce_add((long)v << 32));
        PUT(work_group_scan_inclusive_min(v));
        PUT(work_group_scan_exclusive_max(v));
        PUT(work_group_scan_exclusive_add((float)v));
        PUT(work_group_scan_inclusive_max((double)v));
        PUT(work_group_scan_exclusive_xor(v));
        PUT(!!work_group_reduce_logical_and(v + 99));
        PUT(!!work_group_any(v == 500) + 2 * !!work_group_all(v != 500));
        PUT(work_group_broadcast(v, get_local_size(0) - 1, get_local_size(1) - 1, 0));
        for (int turn = 0; turn < get_work_dim(); turn++) sum += work_group_reduce_max(v * (1 - turn));
        PUT(sum);
    }""")
    shapes = [(1, 1, 1), (141, 1, 1), (5, 3, 2)]
    inputs = [RANDOM.integers(-99, 99, np.prod(shape), np.int32) for shape in shapes]
    inputs[1][-1] = 500
    launches = [
        Launch("k", [np.zeros((10, len(x)), np.int64), x], shape, shape)
        for shape, x in zip(shapes, inputs, strict=True)
    ]
    for (out, x), shape in zip(vulkan.run(module, launches), shapes, strict=True):
        greatest = np.maximum.accumulate(x)
        expected = [
            *(int(x.sum()) << 32, np.minimum.accumulate(x), exclusive(greatest, -(2**31)), exclusive(x.cumsum(), 0)),
            *(greatest, exclusive(np.bitwise_xor.accumulate(x), 0), -99 not in x, 1 if 500 in x else 2),
            *(x[shape[0] * shape[1] - 1], x.max() - x.min()),
        ]
        for row, (found, wanted) in enumerate(zip(out, expected, strict=True)):
            np.testing.assert_array_equal(found, wanted, f"row {row} of {shape}")


def test_the_last_subgroup_may_be_short(vulkan):
    source = """
    kernel void k(global int *out) {
        int n = 0;
        PUT(get_max_sub_group_size());
        PUT(get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id());
        PUT(get_sub_group_size());
        PUT(sub_group_reduce_add(1));
        PUT(get_num_sub_groups());
    }"""
    [[out]] = vulkan.run(build(source), [Launch("k", [np.zeros((5, 35), np.int32)], (7, 5), (7, 5))])
    most, index = out[0, 0], np.arange(35)
    sizes = np.bincount(index // most)
    np.testing.assert_array_equal(out[1:], [index, sizes[index // most], sizes[index // most], [len(sizes)] * 35])


def test_work_group_functions_share_their_local_memory():
    body = "".join(f"out[{index}] = work_group_reduce_add(out[{index}]);" for index in range(20))
    assert build(f"kernel void k(global long *out) {{ {body} }}").kernels["k"].local_memory <= 2048


@pytest.mark.parametrize(("type", "lanes", "level"), [("uchar", 1, "O0"), ("short3", 4, "O2"), ("ulong8", 8, "O2")])
def test_asynchronous_copies_span_subgroups(vulkan, type, lanes, level):
    source = """
    kernel void k(global T *out, global T *x, local T *tile, int count) {
        event_t event = async_work_group_strided_copy(tile, x + get_group_id(0), count, 3, 0);
        wait_group_events(1, &event);
        T mirrored = tile[count - 1 - get_local_linear_id()];
        barrier(CLK_LOCAL_MEM_FENCE);
        tile[get_local_linear_id()] = mirrored;
        barrier(CLK_LOCAL_MEM_FENCE);
        event = async_work_group_strided_copy(out + get_group_id(0), tile, count, 2, 0);
        wait_group_events(1, &event);
    }"""
    x = RANDOM.integers(1, 200, (75, 3, lanes)).astype(DTYPES[type.rstrip("38")])
    launch = Launch("k", [np.zeros_like(x[:, :2]), x, Local(x[:, 0].nbytes), np.int32(75)], (20, 3), (10, 3))
    [[out, *_]] = vulkan.run(build(f"typedef {type} T;{source}", level=level), [launch])
    expected = np.concatenate([x[:-31:-1, :2], x[30:, :2]])
    np.testing.assert_array_equal(out[..., : 3 if lanes == 4 else lanes], expected[..., : 3 if lanes == 4 else lanes])


def sampled(pixels, point, sampler):
    """As the OpenCL specification has it. `point` has x first."""
    shape, total = pixels.shape[-2::-1], np.zeros(4)
    taps = []
    for coordinate, size in zip(point, shape, strict=False):
        place = coordinate * (size if sampler.normalized else 1)
        low, share = divmod(place - 0.5, 1) if sampler.filter == "LINEAR" else (place // 1, 0)
        taps.append([(int(low), 1 - share), (int(low) + 1, share)])
    for corner in itertools.product(*taps):
        index, weights = (np.array(column) for column in zip(*corner, strict=True))
        sizes = np.array(shape)
        index = {
            "CLAMP": index,
            "CLAMP_TO_EDGE": index.clip(0, sizes - 1),
            "REPEAT": index % sizes,
            "MIRRORED_REPEAT": np.minimum(index % (2 * sizes), ~index % (2 * sizes)),
        }[sampler.addressing]
        if ((index >= 0) & (index < sizes)).all():
            total += weights.prod() * pixels[tuple(index[::-1])]
    return total


SAMPLERS = [
    *(Sampler(False, "CLAMP", "NEAREST"), Sampler(False, "CLAMP_TO_EDGE", "LINEAR"), Sampler(True, "CLAMP", "LINEAR")),
    *(Sampler(True, "REPEAT", "NEAREST"), Sampler(True, "MIRRORED_REPEAT", "LINEAR")),
]


@pytest.mark.parametrize(("shape", "lanes"), [((3, 5), "xy"), ((6, 3, 5), "xyzw")], ids=["2d", "3d"])
def test_constant_and_given_samplers(vulkan, shape, lanes):
    states = [
        f"CLK_NORMALIZED_COORDS_{str(one.normalized).upper()} | CLK_ADDRESS_{one.addressing} | CLK_FILTER_{one.filter}"
        for one in SAMPLERS
    ]
    body = "".join(
        f"const sampler_t s{at} = {state}; PUT(read_imagef(image, s{at}, p.{lanes}));"
        for at, state in enumerate(states)
    )
    module = build(f"""
    kernel void k(global float4 *out, global float4 *points, image{len(shape)}d_t image, sampler_t given) {{
        int n = 0;
        float4 p = points[get_global_id(0)];
        {body}
        PUT(read_imagef(image, given, p.{lanes}));
        PUT(read_imagef(image, s0, convert_int4_rtn(p).{lanes}));
    }}""")
    pixels = RANDOM.random((*shape, 4), np.float32)
    points = (RANDOM.integers(-8, 40, (64, 4)) / 8 + 1 / 16).astype(np.float32)
    points[:8] = points[:8].round()  # on the edges between texels
    givens = [one for one in SAMPLERS if one.normalized or len(shape) == 2]
    image, out = Image(pixels, f"IMAGE{len(shape)}D"), np.zeros((7, 64, 4), np.float32)
    results = vulkan.run(module, [Launch("k", [out, points, image, given], (64,)) for given in givens])
    for (out, *_), given in zip(results, givens, strict=True):
        for found, sampler in zip(out, [*SAMPLERS, given, SAMPLERS[0]], strict=True):
            expected = [sampled(pixels, point, sampler) for point in points.tolist()]
            np.testing.assert_allclose(found, expected, atol=1e-2, err_msg=str(sampler))


def test_scaled_coordinates_stay_in_their_texel(vulkan):
    source = """
    kernel void k(global float *out, image3d_t box, image2d_t plane) {
        const sampler_t clamps = CLK_ADDRESS_CLAMP_TO_EDGE, repeats = CLK_ADDRESS_REPEAT;
        int n = 0, i = get_global_id(0);
        PUT(read_imagef(box, clamps, (float4)(i, 0, 0, 0)).x);
        PUT(read_imagef(plane, repeats, (float2)(i + 41, 0)).x);
    }"""
    row = np.arange(41, dtype=np.float32).reshape(1, 41, 1)
    launch = Launch("k", [np.zeros((2, 41), np.float32), Image(row[None], "IMAGE3D"), Image(row)], (41,))
    [[out, *_]] = vulkan.run(build(source), [launch])
    assert out.tolist() == [list(range(41))] * 2


def test_images_and_samplers_chosen_at_run_time(vulkan):
    """Older clangs make such IR of an ordinary `if`."""
    read, write = (f'target("spirv.Image", void, 1, 0, 0, 0, 0, 0, {access})' for access in (0, 1))
    sampler = 'target("spirv.Sampler")'
    text = f"""
    declare {sampler} @__translate_sampler_initializer(i32)
    declare <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i({read}, {sampler}, <2 x i32>)
    declare void @_Z12write_imagef14ocl_image2d_woDv2_iDv4_f({write}, <2 x i32>, <4 x float>)
    define spir_kernel void @k({read} %a, {read} %b, {write} %c, {write} %d, {sampler} %given) {{
    entry:
      %border = call {sampler} @__translate_sampler_initializer(i32 20)
      br label %turn
    turn:
      %i = phi i32 [0, %entry], [%next, %turn]
      %this = phi {read} [%a, %entry], [%that, %turn]
      %that = phi {read} [%b, %entry], [%this, %turn]
      %early = icmp ult i32 %i, 3
      %sampler = select i1 %early, {sampler} %given, {sampler} %border
      %target = select i1 %early, {write} %c, {write} %d
      %at = insertelement <2 x i32> zeroinitializer, i32 %i, i32 0
      %texel = call <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(
          {read} %this, {sampler} %sampler, <2 x i32> %at)
      call void @_Z12write_imagef14ocl_image2d_woDv2_iDv4_f({write} %target, <2 x i32> %at, <4 x float> %texel)
      %next = add i32 %i, 1
      %again = icmp ult i32 %next, 5
      br i1 %again, label %turn, label %done
    done:
      ret void
    }}"""
    images = [Image(np.float32(row).reshape(1, -1, 1)) for row in ([1, 2], [3, 4, 5, 6], [9] * 5, [9] * 5)]
    [[_, _, c, d, _]] = vulkan.run(compile_ir(text, vulkan.target), [Launch("k", [*images, Sampler()])])
    assert [one.pixels.ravel().tolist() for one in (c, d)] == [[1, 4, 2, 9, 9], [9, 9, 9, 6, 0]]


def test_mipmapped_reads(vulkan):
    source = """
    kernel void k(global float4 *out, image2d_t image, write_only image2d_t written, sampler_t given, float level) {
        out[0] = read_imagef(image, given, (float2)(0.75f, 0.25f), level);
        out[1] = read_imagef(image, given, (float2)(0.25f, 0.75f), (float2)(0.1f, 0), (float2)(0, 0.1f));
        out[2] = get_image_num_mip_levels(image) + get_image_num_mip_levels(written);
    }"""
    pixels = RANDOM.random((2, 2, 4), np.float32)
    arguments = [np.zeros((3, 4), np.float32), Image(pixels), Image(pixels), Sampler(True), np.float32(0)]
    [[out, *_]] = vulkan.run(build(source), [Launch("k", arguments)])
    np.testing.assert_array_equal(out, [pixels[0, 1], pixels[1, 0], [2] * 4])


@pytest.mark.parametrize("type", ["char", "ushort", "int", "long", "ulong"])
def test_integer_functions_at_their_limits(vulkan, type):
    limits = np.iinfo(DTYPES[type])
    bits, mask = limits.bits, 2**limits.bits - 1

    def clamped(number):
        return min(max(number, limits.min), limits.max)

    calls = {
        "add_sat(a, b)": lambda a, b, c: clamped(a + b),
        "sub_sat(a, b)": lambda a, b, c: clamped(a - b),
        "mad_sat(a, b, c)": lambda a, b, c: clamped(a * b + c),
        "mad_hi(a, b, c)": lambda a, b, c: (a * b >> bits) + c,
        "hadd(a, b)": lambda a, b, c: a + b >> 1,
        "rhadd(a, b)": lambda a, b, c: a + b + 1 >> 1,
        "abs_diff(a, b)": lambda a, b, c: abs(a - b),
        "rotate(a, b)": lambda a, b, c: (a & mask) * (mask + 2) << b % bits >> bits,
        "clz(a)": lambda a, b, c: bits - (a & mask).bit_length(),
        "ctz(a)": lambda a, b, c: (a & -a or 1 << bits).bit_length() - 1,
        "popcount(a)": lambda a, b, c: (a & mask).bit_count(),
    }
    module = build(f"""
    kernel void k(global {type} *out, global {type} *x) {{
        int n = 0, i = 3 * get_global_id(0);
        {type} a = x[i], b = x[i + 1], c = x[i + 2];
        {"".join(f"PUT({call});" for call in calls)}
    }}""")
    numbers = np.array([0, 1, 3, mask, mask // 2, mask // 2 + 1, mask // 3, 1 << bits // 2], np.uint64)
    x = np.array(list(itertools.product(numbers, repeat=3))).astype(limits.dtype)
    [[out, _]] = vulkan.run(module, [Launch("k", [np.zeros((len(calls), len(x)), f"u{bits // 8}"), x], (len(x),))])
    for found, (call, expect) in zip(out, calls.items(), strict=True):
        assert found.tolist() == [expect(*row) & mask for row in x.tolist()], call


def edges(type):
    """Numbers of this type at which a conversion to any other may go wrong."""
    dtype = np.dtype(DTYPES[type])
    near = [
        (1 << bit) + step for bit in (0, 7, 8, 11, 12, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64) for step in (-1, 0, 1, 3)
    ]
    near += [65504, 65519, 65520, 2**40 + 2**16 + 1, 2**63 - 2**38 - 1]
    whole = [*near, *(-one for one in near)]
    if dtype.kind != "f":
        return np.array([one % 2**64 for one in whole], np.uint64).astype(dtype)
    parts = [0.3, 0.5, 1.5, 2.5, 1 + 2**-11 + 2**-40, 1 + 2**-30, 3e-6, 1e-10, 1e300, np.inf]
    with np.errstate(over="ignore"):
        return np.array([*map(float, whole), *parts, *(-one for one in parts), np.nan]).astype(dtype)


def converted(number, dtype, mode):
    """Saturating, if to an integer."""
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        bounded = 0 if number != number else min(max(number, limits.min), limits.max)
        return {"rte": round, "rtz": math.trunc, "rtp": math.ceil, "rtn": math.floor}[mode](bounded)
    if not math.isfinite(number) or number == 0:
        return number
    limits, is_outward = np.finfo(dtype), mode == ("rtp" if number > 0 else "rtn")
    size = abs(Fraction(number))
    step = Fraction(2) ** (
        max(size.numerator.bit_length() - size.denominator.bit_length(), limits.minexp) - limits.nmant
    )
    rounded = step * (round if mode == "rte" else math.ceil if is_outward else math.floor)(size / step)
    largest = math.inf if mode == "rte" or is_outward else float(limits.max)
    return math.copysign(largest if rounded > float(limits.max) else rounded, number)


@pytest.mark.parametrize("source", ["short", "int", "uint", "long", "ulong", "half", "float", "double"])
def test_conversions_are_exact(vulkan, source):
    x, modes = edges(source), ["rte", "rtz", "rtp", "rtn"]
    calls = [(type, mode) for type in DTYPES for mode in modes if "f" in DTYPES[type] + DTYPES[source] or mode == "rtz"]
    body = "".join(
        f"*(global {type} *)out++ = convert_{type}{'_sat' * ('f' not in DTYPES[type])}_{mode}(v);"
        for type, mode in calls
    )
    module = build(f"""
    kernel void k(global long *out, global {source} *x) {{
        {source} v = x[get_global_id(0)];
        out += {len(calls)} * get_global_id(0);
        {body}
    }}""")
    [[out, _]] = vulkan.run(module, [Launch("k", [np.zeros((len(x), len(calls)), np.int64), x], (len(x),))])
    wrong = []
    for at, (type, mode) in enumerate(calls):
        dtype = np.dtype(DTYPES[type])
        found = out.view(dtype)[:, at * 8 // dtype.itemsize]
        expected = np.array([converted(one, dtype, mode) for one in x.tolist()], dtype)
        differs = (found != expected) & ((found == found) | (expected == expected))
        wrong += [
            f"{type}_{mode}({x[one]}) is {found[one]}, not {expected[one]}" for one in np.flatnonzero(differs)[:1]
        ]
    assert not wrong, "\n".join(wrong)


def test_a_narrowed_float_stays_narrowed(vulkan):
    source = """
    kernel void k(global float *f, global double *d, global int *i) {
        *f = (half)*f;
        *d = (float)*d;
        *i = (float)*i;
    }"""
    [out] = vulkan.run(
        build(source), [Launch("k", [np.float32([2049]), np.float64([2**24 + 1]), np.int32([2**24 + 1])])]
    )
    assert [one[0] for one in out] == [2048, 2**24, 2**24]


@pytest.mark.parametrize(
    ("element", "total", "one", "signs", "dtypes"),
    [("half", "float", "1.0", 0, "f2 f4"), ("i8", "i32", "1", 0, "u1 u4"), ("i8", "i32", "1", 15, "i1 i4")],
)
def test_a_cooperative_matrix_product(vulkan, element, total, one, signs, dtypes):
    """Each step adds the product of a tile from a buffer and one from local memory, which lies column by column."""
    a, b, c = (
        f'target("spirv.CooperativeMatrixKHR", {type}, 3, 8, 8, {use})'
        for use, type in enumerate([element, element, total])
    )
    text = f"""
    @tile = internal addrspace(3) global [64 x {element}] undef
    declare {a} @__spirv_CooperativeMatrixLoadKHR_A(ptr addrspace(1), i32, i32)
    declare {b} @__spirv_CooperativeMatrixLoadKHR_B(ptr addrspace(3), i32, i32)
    declare {c} @__spirv_CompositeConstruct({total})
    declare {c} @__spirv_CooperativeMatrixMulAddKHR({a}, {b}, {c}, i32)
    declare void @__spirv_CooperativeMatrixStoreKHR(ptr addrspace(1), {c}, i32, i32)
    declare i64 @_Z12get_local_idj(i32)
    declare void @_Z7barrierj(i32)
    define spir_kernel void @k(ptr addrspace(1) %c, ptr addrspace(1) %a, ptr addrspace(1) %b) {{
    entry:
      %id = call i64 @_Z12get_local_idj(i32 0)
      %ones = call {c} @__spirv_CompositeConstruct({total} {one})
      br label %step
    step:
      %k = phi i64 [0, %entry], [%next, %step]
      %sum = phi {c} [%ones, %entry], [%more, %step]
      %from = getelementptr [24 x {element}], ptr addrspace(1) %b, i64 %id, i64 %k
      %column = load <8 x {element}>, ptr addrspace(1) %from, align 8
      %to = getelementptr [8 x {element}], ptr addrspace(3) @tile, i64 %id
      store <8 x {element}> %column, ptr addrspace(3) %to, align 8
      call void @_Z7barrierj(i32 1)
      %corner = getelementptr {element}, ptr addrspace(1) %a, i64 %k
      %left = call {a} @__spirv_CooperativeMatrixLoadKHR_A(ptr addrspace(1) %corner, i32 0, i32 24)
      %right = call {b} @__spirv_CooperativeMatrixLoadKHR_B(ptr addrspace(3) @tile, i32 1, i32 8)
      %more = call {c} @__spirv_CooperativeMatrixMulAddKHR({a} %left, {b} %right, {c} %sum, i32 {signs})
      call void @_Z7barrierj(i32 1)
      %next = add i64 %k, 8
      %again = icmp ult i64 %next, 24
      br i1 %again, label %step, label %done
    done:
      call void @__spirv_CooperativeMatrixStoreKHR(ptr addrspace(1) %c, {c} %more, i32 0, i32 8)
      ret void
    }}"""
    narrow, wide = dtypes.split()
    left, right = RANDOM.integers(-9, 9, (2, 8, 24)).astype(narrow)
    module = compile_ir(text, target_of("vulkan", ["SPV_KHR_cooperative_matrix"]))
    [[out, *_]] = vulkan.run(module, [Launch("k", [np.zeros((8, 8), wide), left, right], (8,), (8,))])
    np.testing.assert_array_equal(out, left.astype(int) @ right.T.astype(int) + 1)


def test_printf_reaches_the_validation_layers(monkeypatch):
    source = r"""
    kernel void k(int n, long wide) {
        printf("%d %s %.1f %v2hld %5.2v2hlf %ld %hhd %#x 100%%\n", n, "te%xt", 0.5f, (int2)(1, -n), (float2)(1.5f, n),
               -wide, (char)-3, n + 8);
    }"""
    monkeypatch.setenv("VK_LOADER_LAYERS_ENABLE", "*validation")  # without the driver's log, where any line is an error
    monkeypatch.setenv("VK_KHRONOS_VALIDATION_PRINTF_ENABLE", "true")
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    with Driver("vulkan", layers=False) as driver:
        result = build(source, "SPV_KHR_non_semantic_info")
        kernel = result.kernels["k"]  # as a host sees it that gives no buffer for reports
        hidden = {name: offset for name, offset in kernel.hidden_arguments.items() if name != "reports"}
        reflection = replace(result.reflection, kernels={"k": replace(kernel, hidden_arguments=hidden)})
        driver.run(result.binary, [Launch("k", [np.int32(7), np.int64(2**40)])], reflection=reflection)
        assert f"7 te%xt 0.5 1,-7  1.50, 7.00 {-(2**40)} -3 f 100%\n" in driver.printed


@pytest.mark.parametrize(
    ("parameters", "call", "message"),
    [
        ("image2d_t image", "get_image_channel_order(image)", "an image's channel order"),
        ("read_write image2d_t image", "read_imagei(image, 0).x + read_imagef(image, 0).x", "both for floats"),
        ("read_only pipe int p", "get_pipe_num_packets(p)", "[Pp]ipe"),
    ],
)
def test_what_vulkan_lacks_is_named(parameters, call, message):
    with pytest.raises(spirvgen.CompileError, match=message):
        build(f"kernel void k(global int *out, {parameters}) {{ *out = {call}; }}")
