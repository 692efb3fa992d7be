"""`llvm.fpbuiltin.*` keeps within the error that its call allows."""

import numpy as np
import pytest

from spirvgen import Target
from tests.dialects.test_front_ends import refusal
from tests.support import compile_ir
from tools.drivers import Launch


def kernel(name, type, bound, operands=1):
    attribute = f'"fpbuiltin-max-error"="{bound}"' if bound else ""
    return f"""
        declare {type} @llvm.fpbuiltin.{name}.f32({", ".join([type] * operands)})
        define spir_kernel void @k(ptr addrspace(1) %p) {{
          %id = call i32 @llvm.spv.thread.id.i32(i32 0)
          %own = getelementptr {type}, ptr addrspace(1) %p, i32 %id
          %x = load {type}, ptr addrspace(1) %own
          %y = call {type} @llvm.fpbuiltin.{name}.f32({", ".join([f"{type} %x"] * operands)}) {attribute}
          store {type} %y, ptr addrspace(1) %own
          ret void
        }}"""


@pytest.mark.parametrize(
    ("name", "bound", "lanes"), [("sin", 0.6, 1), ("exp", 4, 8), ("log", 0.6, 8), ("sqrt", 0.5, 1)]
)
def test_the_error_is_within_the_bound(any_driver, name, bound, lanes):
    values = np.random.default_rng(0).uniform(0.1, 20, 4096).astype("f4")
    result = compile_ir(kernel(name, f"<{lanes} x float>" if lanes > 1 else "float", bound), any_driver.target)
    [[actual]] = any_driver.run(result, [Launch("k", [values], (len(values) // lanes,), (64,))])
    assert (abs(actual - getattr(np, name)(values.astype("f8"))) <= bound * np.spacing(abs(actual))).all()


@pytest.mark.parametrize("bound", [None, 4, "4.0f"])
def test_a_loose_bound_needs_no_doubles(bound):
    assert "Float64" not in compile_ir(kernel("sin", "float", bound)).disassemble()


def test_the_extension_passes_a_bound_on():
    target = Target("opencl", extensions=["SPV_INTEL_fp_max_error"])
    assert "FPMaxErrorDecorationINTEL" in compile_ir(kernel("sin", "double", 1), target).disassemble()


def test_sincos_stores_both(any_driver):
    source = """
        declare void @llvm.fpbuiltin.sincos.f32(float, ptr addrspace(1), ptr addrspace(1))
        define spir_kernel void @k(ptr addrspace(1) %sine, ptr addrspace(1) %cosine) {
          call void @llvm.fpbuiltin.sincos.f32(float 2.0, ptr addrspace(1) %sine, ptr addrspace(1) %cosine)
          ret void
        }"""
    [results] = any_driver.run(compile_ir(source, any_driver.target), [Launch("k", list(np.zeros((2, 1), "f4")))])
    np.testing.assert_allclose(results, [[np.sin(2)], [np.cos(2)]], 1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("sin", "double", 1), "`sin` of a double with an error of at most 1 ulp"),
        (("sin", "float", 0.5), "at most 0.5 ulp"),
        (("sin", "float", "low"), "must be a number"),
        (("sin", "i32", 4), "types that it doesn't take"),
        (("pow", "float", 16), "types that it doesn't take"),
        (("sin", "float", 4, 0), "types that it doesn't take"),
        (("gamma", "float", 4), "the intrinsic llvm.fpbuiltin.gamma"),
    ],
)
def test_refusals(arguments, message):
    assert message in refusal(kernel(*arguments))
