"""Handles in IR that has plain pointers for them."""

import numpy as np
import pytest

import spirvgen
from tests.support import compile_ir
from tools import clang, module_checks
from tools.drivers import Image, Launch, Local, Sampler

OPAQUE = ["-Xclang", "-opaque-pointers"]
PIXELS = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def by_old_clang(source, level, options):
    ir = clang.emit_llvm(source, target="spir64", level=level, options=options, clang="clang-15")
    binary = compile_ir(ir).binary
    assert module_checks.omissions(ir.decode(), binary) == []
    return binary


@pytest.mark.parametrize(("level", "options"), [("O0", OPAQUE), ("O2", OPAQUE), ("O0", [])])
def test_handles_through_variables_and_helpers(driver, level, options):
    source = """
    constant sampler_t bordered = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    __attribute__((noinline)) float4 fetch(image2d_t image, sampler_t s) { return read_imagef(image, s, (int2)(5, 1)); }
    kernel void k(global float4 *out, image2d_t in, write_only image2d_t unused, sampler_t given, local float4 *l) {
        l[0] = fetch(in, given);
        l[1] = fetch(in, bordered);
        barrier(CLK_LOCAL_MEM_FENCE);
        event_t events[1];
        events[0] = async_work_group_copy(out, l, 1, 0);
        for (int i = 1; i < get_image_height(in); i++) events[0] = async_work_group_copy(out + i, l + i, 1, events[0]);
        wait_group_events(1, events);
    }"""
    arguments = [np.ones((2, 4), np.float32), Image(PIXELS), Image(PIXELS), Sampler(), Local(32)]
    [[out, *_]] = driver.run(by_old_clang(source, level, options), [Launch("k", arguments)])
    assert out.tolist() == [PIXELS[1, 2].tolist(), [0] * 4]


@pytest.mark.parametrize(("level", "options"), [("O0", OPAQUE), ("O2", OPAQUE), ("O0", []), ("O2", [])])
def test_pipes_queues_and_events(level, options):
    source = """
    int put(write_only pipe int p, reserve_id_t id, int n) { return write_pipe(p, id, 0, &n); }
    kernel void k(global int *out, read_only pipe int in, write_only pipe int to, queue_t queue) {
        reserve_id_t id = CLK_NULL_RESERVE_ID;
        clk_event_t event = CLK_NULL_EVENT;
        if (*out) id = reserve_write_pipe(to, 1), event = create_user_event();
        if (queue == CLK_NULL_QUEUE) queue = get_default_queue();
        *out = put(to, id, get_pipe_num_packets(in)) + is_valid_event(event);
        enqueue_kernel(queue, 0, ndrange_1D(1), 1, &event, NULL, ^{ release_event(event); });
    }"""
    text = module_checks.disassemble(by_old_clang(source, level, ["-cl-std=CL2.0", *options]))
    for type in ("Pipe ReadOnly", "Pipe WriteOnly", "Queue", "DeviceEvent", "ReserveId"):
        assert f"OpType{type}" in text


SPIR_1_2 = """
@bordered = addrspace(2) constant i32 20
declare <4 x float> @_Z11read_imagef11ocl_image2d11ocl_samplerDv2_i(ptr addrspace(1), i32, <2 x i32>)
declare void @_Z12write_imagef11ocl_image2dDv2_iDv4_f(ptr addrspace(1), <2 x i32>, <4 x float>)
define spir_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %given) !kernel_arg_type !0 {
  %slot = alloca i32
  store i32 %given, ptr %slot
  %s = load i32, ptr %slot
  %t = load i32, ptr addrspace(2) @bordered
  %a = call <4 x float> @_Z11read_imagef11ocl_image2d11ocl_samplerDv2_i(ptr addrspace(1) %in, i32 %s, <2 x i32> <i32 5, i32 1>)
  %b = call <4 x float> @_Z11read_imagef11ocl_image2d11ocl_samplerDv2_i(ptr addrspace(1) %in, i32 %t, <2 x i32> <i32 5, i32 1>)
  call void @_Z12write_imagef11ocl_image2dDv2_iDv4_f(ptr addrspace(1) %out, <2 x i32> zeroinitializer, <4 x float> %a)
  call void @_Z12write_imagef11ocl_image2dDv2_iDv4_f(ptr addrspace(1) %out, <2 x i32> <i32 1, i32 0>, <4 x float> %b)
  ret void
}
!0 = !{!"image2d_t", !"image2d_t", !"sampler_t"}
"""  # noqa: E501


def test_samplers_as_integers_and_images_without_access(driver):
    launch = Launch("k", [Image(PIXELS), Image(PIXELS), Sampler()])
    [[_, out, _]] = driver.run(compile_ir(SPIR_1_2).binary, [launch])
    assert out.pixels[0, :2].tolist() == [PIXELS[1, 2].tolist(), [0] * 4]


def test_a_sampler_is_no_number():
    with pytest.raises(spirvgen.CompileError, match="a sampler as a number"):
        compile_ir(SPIR_1_2.replace("ret void", "%n = add i32 %s, 1\nret void"))


def test_spirv_friendly_names():
    image = "PU3AS133__spirv_Image__void_1_0_0_0_0_0_0"
    combine = f"_Z20__spirv_SampledImage{image}PU3AS215__spirv_Sampler"
    sample = "_Z38__spirv_ImageSampleExplicitLod_Rfloat4PU3AS140__spirv_SampledImage__void_1_0_0_0_0_0_0Dv2_fif"
    text = compile_ir(f"""
    declare ptr addrspace(1) @{combine}(ptr addrspace(1), ptr addrspace(2))
    declare <4 x float> @{sample}(ptr addrspace(1), <2 x float>, i32, float)
    define <4 x float> @f(ptr addrspace(1) %image, ptr addrspace(2) %sampler, <2 x float> %at) {{
      %both = call ptr addrspace(1) @{combine}(ptr addrspace(1) %image, ptr addrspace(2) %sampler)
      %texel = call <4 x float> @{sample}(ptr addrspace(1) %both, <2 x float> %at, i32 2, float 0.0)
      ret <4 x float> %texel
    }}""").disassemble()
    assert "OpTypeSampledImage" in text and "OpTypePointer" not in text
