"""Wrong shapes, and the attribute that gates the pass."""

import pytest

import spirvgen
from spirvgen.driver.job import Options
from spirvgen.driver.pipeline import run_passes, start_job
from tests.matrix.kernels import Kernel
from tests.support import compile_ir

ATTRIBUTE = '"may-contain-matrix-intrinsics"'
GOOD = str(Kernel().product(2, 3, 4))


@pytest.mark.parametrize("space", [" addrspace(1)", ""])
@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("i32 2, i32 3)", "i32 2, i32 5)", "a 2x5 matrix has 10 elements, but its type is `<6 x float>`"),
        ("i32 2, i32 3)", "i32 0, i32 3)", "a 0x3 matrix has 0 elements, but its type is `<6 x float>`"),
        ("i32 2, i32 4)\nret", "i32 1, i32 4)\nret", "a 1x4 matrix has 4 elements, but its type is `<8 x float>`"),
        ("i32 2, i32 3, i32 4)", "i32 2, i32 2, i32 4)", "a 2x2 matrix has 4 elements, but its type is `<6 x float>`"),
        ("%a, i64 2", "%a, i64 1", "the stride is 1, less than a column of a 2x3 matrix"),
    ],
)
def test_a_wrong_shape_is_named(space, right, wrong, message):
    assert right in GOOD
    with pytest.raises(spirvgen.CompileError) as failure:
        compile_ir(GOOD.replace(right, wrong).replace(" addrspace(1)", space))
    (diagnostic,) = failure.value.diagnostics
    assert (diagnostic.code, diagnostic.message, diagnostic.function) == ("matrix-shape", message, "kernel")
    assert "@llvm.matrix." in diagnostic.instruction


def test_a_dimension_must_be_a_constant():
    text = GOOD.replace("%b) {", "%b, i32 %n) {").replace("i32 2, i32 3)", "i32 %n, i32 3)")
    with pytest.raises(spirvgen.CompileError, match="have to be constants"):
        compile_ir(text)


def test_the_attribute_is_inferred_unless_it_is_verified():
    with pytest.raises(spirvgen.CompileError, match=f"'kernel': llvm.matrix.* lacks the attribute {ATTRIBUTE}"):
        compile_ir(GOOD, verify_matrix_attribute=True)
    marked = GOOD.replace("%b) {", f"%b) {ATTRIBUTE} {{")
    assert compile_ir(marked, verify_matrix_attribute=True).binary == compile_ir(GOOD).binary


def test_lowering_drops_the_attribute():
    job = start_job(GOOD.replace("%b) {", f'%b) {ATTRIBUTE} "other" {{'), spirvgen.Target("opencl"), Options())
    run_passes(job)
    assert [list(function.attributes) for function in job.module.definitions()] == [["other"]]


def test_an_error_of_llvms_has_the_intrinsics_own_name():
    call = "call <6 x float> @llvm.matrix.transpose.v6f32(<6 x float> zeroinitializer, i32 2, i32 5)"
    with pytest.raises(spirvgen.CompileError) as failure:
        compile_ir(f"define spir_kernel void @k() {{\n{call}\nret void\n}}")
    assert "@LLVM" not in str(failure.value)
