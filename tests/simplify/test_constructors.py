"""What the interpreter can't follow in a constructor is left to the device, or to the passes that refuse it."""

import numpy as np
import pytest

from spirvgen import CompileError, InternalError
from tests.support import compile_ir
from tools.drivers import Launch


def constructing(body, constructor="@construct"):
    return f"""
        @llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [
          {{ i32, ptr, ptr }} {{ i32 1, ptr {constructor}, ptr null }}]
        @value = addrspace(1) global i32 0
        declare i32 @personality(...)
        define internal i32 @same(i32 %x) {{ %slot = alloca i32  store i32 %x, ptr %slot  ret i32 %x }}
        define internal void @construct() personality ptr @personality {{
          {body}
          store i32 %result, ptr addrspace(1) @value
          ret void
        }}
        define spir_kernel void @k(ptr addrspace(1) %out) {{
          %value = load i32, ptr addrspace(1) @value  store i32 %value, ptr addrspace(1) %out  ret void
        }}"""


REFUSED = {
    "exception handling": """%result = invoke i32 @same(i32 5) to label %done unwind label %failed
        failed: %thrown = landingpad { ptr, i32 } cleanup  resume { ptr, i32 } %thrown
        done:""",
    "is called as": "%result = call i32 @same(i64 -1)",
    "fp128": "%result = fptosi fp128 0xL00000000000000003FFF000000000000 to i32",
}


@pytest.mark.parametrize(("cause", "body"), REFUSED.items(), ids=REFUSED)
def test_it_is_refused_like_any_other_function(cause, body):
    with pytest.raises(CompileError, match=cause) as failure:
        compile_ir(constructing(body))
    assert not isinstance(failure.value, InternalError)


def test_a_signed_comparison_of_addresses_is_not_folded():
    body = """%next = getelementptr i32, ptr addrspace(1) @value, i64 1
        %is_less = icmp slt ptr addrspace(1) @value, %next  %result = zext i1 %is_less to i32"""
    assert "__global_ctors" in compile_ir(constructing(body)).disassemble()


def test_an_offset_wraps(any_driver):
    body = f"""%half = getelementptr i8, ptr addrspace(1) @value, i64 {1 << 63}
        %round = getelementptr i8, ptr addrspace(1) %half, i64 {1 << 63}
        %is_back = icmp eq ptr addrspace(1) %round, @value  %result = zext i1 %is_back to i32"""
    result = compile_ir(constructing(body), any_driver.target)
    assert any_driver.run(result, [Launch("k", [np.zeros(1, np.int32)])])[0][0] == [1]


def test_a_null_constructor_is_skipped():
    assert "__global_ctors" not in compile_ir(constructing("%result = add i32 1, 1", "null")).disassemble()
