"""What a host sees of a module with bound buffers, and what `--validate` says of one for WebGPU."""

import json
import re

import numpy as np
import pytest

from spirvgen import CompileError, Reflection
from spirvgen.spirv.webgpu_rules import violations
from tests.support import compile_ir, compile_opencl, run_cli
from tools import clang
from tools.drivers import Launch, Local

SCALE = """kernel void k(char by, global int *out, global int *unused, global const int *in, long more) {
    out[get_global_id(0)] = by * in[get_global_id(0)] + more;
}"""
SIZES = "kernel void k(global uint *out) { out[0] = get_local_size(0), out[1] = get_local_size(1); }"


def test_buffers_are_bound_in_order_and_values_follow(target):
    result = compile_opencl(SCALE, target)
    kernel, stored = result.kernels["k"], result.reflection.to_json()
    assert [(one.binding, one.offset) for one in kernel.arguments] == [
        (None, 0),
        (0, None),
        (1, None),
        (2, None),
        (None, 8),
    ]
    layout = [(one.number, one.kind, one.content) for one in kernel.bindings]
    assert layout == [(0, "storage", "argument"), (2, "read-only-storage", "argument"), (3, "uniform", "values")]
    assert sorted(re.findall(r"Binding (\d+)", result.disassemble())) == ["0", "2", "3"]
    assert kernel.block_size == 16 and result.reflection.binds_buffers
    assert json.loads(stored)["format"] == 3 and Reflection.from_json(stored) == result.reflection


@pytest.mark.parametrize("environment", ["webgpu", "vulkan1.0", "vulkan1.1"])
def test_no_optional_feature_is_needed(environment):
    module = compile_opencl(SCALE, environment).reflection
    assert (module.capabilities, module.features, module.properties) == (("Shader",), (), ())


@pytest.mark.parametrize(("given", "size"), [(None, (64, 1, 1)), (32, (32, 1, 1)), ((4, 8), (4, 8, 1))])
def test_the_workgroup_size_is_a_literal(given, size):
    result = compile_opencl(SIZES, "webgpu", workgroup_size=given)
    assert result.kernels["k"].workgroup_size == size and result.kernels["k"].is_resizable
    assert "LocalSize {} {} {}".format(*size) in result.disassemble()


def test_the_command_sets_the_workgroup_size(tmp_path):
    (source := tmp_path / "k.ll").write_bytes(clang.emit_llvm(SIZES))
    assert run_cli("--target-env=webgpu", "--workgroup-size=4,2,3", "-S", source, "-o", tmp_path / "k.spvasm") == 0
    assert "LocalSize 4 2 3" in (tmp_path / "k.spvasm").read_text()


def test_a_size_that_the_kernel_fixes_stays():
    source = f"__attribute__((reqd_work_group_size(2, 2, 1))) {SIZES}"
    kernel = compile_opencl(source, "webgpu", workgroup_size=32).kernels["k"]
    assert kernel.workgroup_size == (2, 2, 1) and not kernel.is_resizable


@pytest.mark.parametrize("environment", ["vulkan1.1", "vulkan1.3", "opencl"])
def test_elsewhere_the_option_fixes_the_size(environment):
    kernel = compile_opencl(SIZES, environment, workgroup_size=(8, 4)).kernels["k"]
    assert kernel.workgroup_size == (8, 4, 1) and not kernel.is_resizable


def test_the_launch_sets_sizes_and_offsets(target, host):
    source = """kernel void k(global uint *out, local uint *first, local uint *second) {
        size_t i = get_local_id(0), n = get_local_size(0);
        first[i] = get_global_id(0), second[i] = 100 * n;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0) - get_global_offset(0)] = first[n - 1 - i] + second[0];
    }
    __attribute__((reqd_work_group_size(3, 1, 1))) kernel void fixed(global uint *out) { out[get_local_id(0)] = 1; }"""
    out = np.zeros(6, np.uint32)
    launches = [Launch("k", [out, Local(4 * n), Local(4 * n)], (6,), (n,), (10,)) for n in (2, 6)]
    results = host.run(compile_opencl(source, target), [*launches, Launch("fixed", [out], (3,))])
    assert [one[0].tolist() for one in results] == [
        [211, 210, 213, 212, 215, 214],
        [615, 614, 613, 612, 611, 610],
        [1, 1, 1, 0, 0, 0],
    ]


def test_arguments_past_a_uniform_buffer_are_refused():
    source = "define spir_kernel void @k(ptr byval([5000 x i32]) %many) { ret void }"
    with pytest.raises(CompileError, match="20,000 bytes, and a uniform buffer has 16,384"):
        compile_ir(source, "vulkan1.1")


def warnings_for(body, parameters=""):
    result = compile_opencl(f"kernel void k(global int *p, int n{parameters}) {{ {body} }}", "webgpu")
    return [one.message for one in result.warnings if one.code == "portability"]


def test_validation_knows_the_default_limits():
    names = [f"b{at}" for at in range(8)]
    [warning] = warnings_for(f"*p = *{' + *'.join(names)};", "".join(f", global int *{name}" for name in names))
    assert "maxStorageBuffersPerShaderStage to be 9" in warning


@pytest.mark.parametrize(
    ("bound", "count"), [("n + get_group_id(0)", 0), ("p[0]", 1), ("n + get_local_id(0) / 512", 1)]
)
def test_validation_knows_which_barriers_dawn_refuses(bound, count):
    body = f"""if (get_local_id(0)) p[1] = 2;
        for (int i = 0; i < {bound}; i++) {{ barrier(CLK_GLOBAL_MEM_FENCE); p[2] += i; }}"""
    assert [" barrier" in one for one in warnings_for(body)] == [True] * count


@pytest.mark.parametrize(
    ("body", "words"), [("mem_fence(CLK_GLOBAL_MEM_FENCE);", "no fences"), ("p[1] = atomic_min(p, n);", "wgpu 29")]
)
def test_validation_knows_what_one_implementation_refuses(body, words):
    [warning] = warnings_for(body)
    assert words in warning


def test_the_rules_refuse_a_module_for_vulkan():
    source = "kernel void k(global float *p, global long *q) { p[0] = p[1] + INFINITY; q[0] *= q[1]; }"
    found = violations(compile_opencl(source, "vulkan1.3").binary)
    assert {"the capability Int64", "the storage class PushConstant", "a constant that is infinite or NaN"} <= set(
        found
    )
    assert violations(compile_opencl(source, "webgpu").binary) == []


def test_no_extension_is_advised_for_webgpu():
    source = """declare i64 @_Z17clock_read_devicev()
    define spir_kernel void @k(ptr addrspace(1) %p) {
        %now = call i64 @_Z17clock_read_devicev()
        store i64 %now, ptr addrspace(1) %p
        ret void
    }"""
    with pytest.raises(CompileError, match="SPV_KHR_shader_clock, which is not used on webgpu"):
        compile_ir(source, "webgpu")
