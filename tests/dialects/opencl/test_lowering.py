"""Which functions are builtins, what is refused, and what no driver here can run."""

import re

import pytest

import spirvgen
from spirvgen.dialects import opencl
from spirvgen.dialects.opencl import signatures
from spirvgen.tablegen_data.opencl_builtins import MANGLED_ROWS, PLAIN_ROWS
from tests.support import compile_ir, compile_opencl
from tools.conformance import overloads

IMAGE = 'target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)'
SAMPLER = 'target("spirv.Sampler")'
HEADER = ["-cl-std=CL3.0", "-cl-no-stdinc", "-include", "opencl-c.h"]


def calling(result, symbol, *parameters):
    """A module with a function that hands its arguments to `symbol`."""
    arguments = ", ".join(f"{type} %a{index}" for index, type in enumerate(parameters))
    body = f"call {result} @{symbol}({arguments})"
    body = f"{body}\nret void" if result == "void" else f"%r = {body}\nret {result} %r"
    return f"declare {result} @{symbol}({', '.join(parameters)})\ndefine {result} @f({arguments}) {{\n{body}\n}}"


def assembly(source, **target):
    return compile_opencl(source, spirvgen.Target("opencl", **target), clang_options=HEADER).disassemble()


def test_every_row_names_a_form_and_known_words():
    for _, signature, form, *_ in PLAIN_ROWS + MANGLED_ROWS:
        assert opencl._form(form).__name__ == form
        assert set(re.findall(r"\w+", signature)) <= {*signatures._EXACT, *signatures._GENERIC, *signatures._TESTS}


@pytest.mark.parametrize(
    "function",
    [
        ("i64", "_Z3maxil", "i32", "i64"),
        ("i32", "_Z4sqrtf", "float"),
        ("i128", "_Z3absn", "i128"),
        ("i1", "_Z3minbb", "i1", "i1"),
        ("bfloat", "_Z3expDF16b", "bfloat"),
        ("i64", "_Z5mul24ll", "i64", "i64"),
        ("float", "_Z6lengthDv8_f", "<8 x float>"),
        ("<2 x float>", "_Z5crossDv2_fS_", "<2 x float>", "<2 x float>"),
        ("float", "_Z4modffPi", "float", "ptr"),
        ("float", "_Z5fractf3Box", "float", "ptr"),
        ("i32", "_Z10atomic_addPU3AS2ii", "ptr addrspace(2)", "i32"),
        ("float", "_ZN4mine3sinEf", "float"),
        ("float", "clamp", "float", "float", "float"),
        ("void", "barrier", "ptr"),
        ("i32", "_Z7amd_owni", "i32"),
    ],
    ids=lambda function: function[1],
)
def test_a_function_that_shares_a_name_stays_an_import(function):
    assert f'LinkageAttributes "{function[1]}" Import' in compile_ir(calling(*function)).disassemble()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (("i32", "_Z7amd_bfejjj", "i32", "i32", "i32"), "amd_bfe of cl_amd_media_ops2"),
        (("i32", "_Z7arm_dotDv4_hS_", "<4 x i8>", "<4 x i8>"), "arm_dot of cl_arm_integer_dot_product"),
        (("i8", "_Z38intel_sub_group_avc_sic_get_ipe_luma_xv"), "motion_estimation"),
        (("i32", "__read_pipe_2_bl", "i32"), "the builtin __read_pipe_2_bl"),
        (("i64", "_Z17clock_read_devicev"), "SPV_KHR_shader_clock"),
        (("i32", "_Z26intel_sub_group_block_read14ocl_image2d_roDv2_i", IMAGE, "<2 x i32>"), "SPV_INTEL_subgroups"),
        (("i32", "_Z30sub_group_clustered_reduce_addij", "i32", "i32"), "not a constant power of two"),
        (("i32", "_Z15get_image_depth14ocl_image2d_ro", IMAGE), "an image with 2 dimensions"),
        (("i32", "__get_kernel_work_group_size_impl", "ptr", "ptr"), "whose function is not known"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(spirvgen.CompileError, match=message):
        compile_ir(calling(*function))


@pytest.mark.parametrize(("state", "count"), [("select i1 %c, i32 18, i32 37", 2), ("add i32 %n, 1", 20)])
def test_a_sampler_state_chooses_among_constants(state, count):
    source = f"""
    declare {SAMPLER} @__translate_sampler_initializer(i32)
    define {SAMPLER} @f(i1 %c, i32 %n) {{
      %state = {state}
      %sampler = call {SAMPLER} @__translate_sampler_initializer(i32 %state)
      ret {SAMPLER} %sampler
    }}"""
    samplers = re.findall(r"OpConstantSampler \S+ (.*)", compile_ir(source).disassemble())
    assert len(samplers) == count and {"ClampToEdge 0 Nearest", "Clamp 1 Linear"} <= set(samplers)


def test_texels_get_a_sign_only_where_the_version_has_one():
    source = "void f(image2d_t i, write_only image2d_t o) { write_imageui(o, 0, as_uint4(read_imagei(i, 0))); }"
    assert "Extend" not in assembly(source)
    assert re.search(r"OpImageRead .* SignExtend\n.*OpImageWrite .* ZeroExtend", assembly(source, spirv_version="1.4"))


def test_image_operands():
    text = assembly("""
    #pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable
    float4 f(image2d_msaa_t many, image2d_t mips, write_only image2d_t out, sampler_t s, float2 at, int n) {
        write_imagef(out, (int2)n, 0, (float4)1);
        return read_imagef(many, (int2)n, n) + read_imagef(mips, s, at, at, at);
    }""")
    assert re.search(r"OpImageRead .* Sample %\w+\n", text) and re.search(r" Grad %\w+ %\w+\n", text)
    assert "OpCapability ImageMipmap" in text and " Lod " not in text


@pytest.mark.parametrize(
    ("extension", "declaration", "arguments", "instruction"),
    [
        ("SPV_INTEL_split_barrier", "void intel_work_group_barrier_arrive(uint)", "1", "OpControlBarrierArrive"),
        ("SPV_INTEL_split_barrier", "void intel_work_group_barrier_wait(uint)", "1", "OpControlBarrierWait"),
        ("SPV_KHR_uniform_group_instructions", "float work_group_reduce_mul(float)", "*p", "OpGroupFMulKHR"),
        ("SPV_INTEL_bfloat16_conversion", "ushort intel_convert_bfloat16_as_ushort(float)", "*p", "OpConvertFToBF16"),
        (
            "SPV_INTEL_subgroup_buffer_prefetch",
            "void intel_sub_group_block_prefetch_ui4(const global uint *)",
            "p",
            "OpSubgroupBlockPrefetch",
        ),
    ],
)
def test_an_extension_replaces_an_expansion(extension, declaration, arguments, instruction):
    name = re.search(r"(\w+)\(", declaration)[1]
    source = f"__attribute__((overloadable)) {declaration}; kernel void k(global uint *p) {{ {name}({arguments}); }}"
    for extensions in [], [extension]:
        text = compile_opencl(source, spirvgen.Target("opencl", extensions=extensions), level="O0").disassemble()
        assert (instruction in text) == bool(extensions) and f'"_Z{len(name)}{name}' not in text


@pytest.mark.parametrize("extensions", [[], ["SPV_KHR_bfloat16"]])
def test_dot_product_of_bfloats(extensions):
    source = calling("bfloat", "_Z3dotDv2_DF16bS_", "<2 x bfloat>", "<2 x bfloat>")
    text = compile_ir(source, spirvgen.Target("opencl", extensions=extensions)).disassemble()
    assert "OpDot" in text and ("BFloat16DotProductKHR" in text) == bool(extensions)


def test_media_blocks_take_the_image_first():
    symbol = "_Z36intel_sub_group_media_block_write_uiDv2_iiij14ocl_image2d_wo"
    target = spirvgen.Target("opencl", extensions=["SPV_INTEL_media_block_io"])
    text = compile_ir(calling("void", symbol, "<2 x i32>", "i32", "i32", "i32", IMAGE), target).disassemble()
    *others, image = re.findall(r"(%\w+) = OpFunctionParameter", text)
    assert f"OpSubgroupImageMediaBlockWriteINTEL {image} {' '.join(others)}" in text


def test_asynchronous_copies_need_no_generic_pointers():
    source = """kernel void k(global int *g, local int *l) {
        event_t e = async_work_group_copy(l, g, 4, 0);
        wait_group_events(1, &e);
    }"""
    assert "Generic" not in compile_opencl(source, spirvgen.Target("opencl1.2"), level="O0").disassemble()


@pytest.mark.parametrize("options", ["--every=40 --target=spir", "--every=40 --target-env=vulkan1.3 *group*"])
def test_a_slice_of_the_overloads(capsys, options):
    status = overloads.main([*options.split(), "--std=CL3.0"])
    assert status == 0, capsys.readouterr().out
