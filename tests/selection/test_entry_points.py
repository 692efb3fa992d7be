"""What a module says about itself and its kernels."""

import pytest

from spirvgen import CompileError, Target
from tests.passes import function, having, listing, run


def selected(text, **settings):
    return listing(run(text, "dialects", "drop-unused-symbols", "emit-intrinsics", "prelegalize", "select", **settings))


def kernel(name, body="", attachments=""):
    return f"define spir_kernel void @{name}(float %x) {attachments} {{\n{body}\nret void\n}}\n"


@pytest.mark.parametrize("bits", [32, 64])
def test_the_addressing_model_has_the_width_of_a_pointer(bits):
    assert f"OpMemoryModel Physical{bits} OpenCL" in selected(f'target triple = "spirv{bits}"\n' + kernel("k"))


def test_only_a_module_without_kernels_needs_linkage():
    assert "OpCapability Linkage" in selected(function(""))
    assert "OpCapability Linkage" not in selected(kernel("k"))


@pytest.mark.parametrize(
    ("version", "interface"), [("1.0", {"GlobalInvocationId"}), ("1.4", {"GlobalInvocationId", "%v"})]
)
def test_the_interface_holds_what_the_kernel_reaches_through_calls(version, interface):
    helper = function(
        "%id = call spir_func i64 @_Z13get_global_idj(i32 0)\nstore i64 %id, ptr addrspace(1) @v",
        before="@v = addrspace(1) global i64 0\ndeclare spir_func i64 @_Z13get_global_idj(i32)",
    )
    text = helper + kernel("k", "call spir_func void @f()") + kernel("idle")
    lines = selected(text, target=Target(triple=f"spirv64v{version}"))
    builtins = {line.split()[1]: line.split()[3] for line in having(lines, " BuiltIn ")}
    busy, idle = having(lines, "OpEntryPoint")
    assert busy.startswith('OpEntryPoint Kernel %k "k" ') and idle == 'OpEntryPoint Kernel %idle "idle"'
    assert {builtins.get(word, word) for word in busy.split()[4:]} == interface


@pytest.mark.parametrize(
    ("body", "callee", "is_off"),
    [
        ("", "", False),
        ("%r = fmul float %x, %x", "", True),
        ("%r = fmul contract float %x, %x", "", False),
        ("call spir_func void @f()", function("%r = fadd float 1.0, 2.0"), True),
        ("", function("%r = fadd float 1.0, 2.0"), False),
        ("call spir_func void @f()", "declare spir_func void @f()", True),
    ],
    ids=["nothing", "exact", "contract", "in a callee", "in a function that it doesn't call", "an import"],
)
def test_contraction_is_off_if_anything_in_reach_forbids_it(body, callee, is_off):
    assert ("OpExecutionMode %k ContractionOff" in selected(kernel("k", body) + callee)) == is_off


def test_a_required_size_is_a_mode_of_its_kernel():
    text = kernel("k", attachments="!reqd_work_group_size !{i32 8, i32 4, i32 2}") + kernel("other")
    assert having(selected(text), "OpExecutionMode") == ["OpExecutionMode %k LocalSize 8 4 2"]
    with pytest.raises(CompileError, match="has no work-items"):
        selected(text.replace("i32 4", "i32 0"))


def test_the_types_of_arguments_are_recorded_unless_names_are_stripped():
    text = kernel("k", attachments='!kernel_arg_type !{!"real"}')
    assert len(having(selected(text), 'OpString "kernel_arg_type.k.real,"')) == 1
    assert having(selected(text, strip=True), "OpString") == []


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ("", []),
        ("!opencl.ocl.version = !{!0}\n!0 = !{i32 1, i32 2}", ["OpSource OpenCL_C 102000"]),
        ("!spirv.Source = !{!0}\n!0 = !{i32 4, i32 100000}", ["OpSource OpenCL_CPP 100000"]),
    ],
)
def test_the_source_language(metadata, expected):
    assert having(selected(kernel("k") + metadata), "OpSource") == expected
