import pytest

import spirvgen
from tests.support import compile_ir

SOURCE = """
@number = addrspace(1) global i32 7
@pointer = addrspace(1) global ptr addrspace(1) @number

define spir_kernel void @k(ptr addrspace(1) %out) {{
  %p = load ptr addrspace(1), ptr addrspace(1) @pointer
  %x = load i32, ptr addrspace(1) %p
  store i32 %x, ptr addrspace(1) {destination}
  ret void
}}
"""


@pytest.mark.parametrize(("destination", "needs_buffer"), [("%out", False), ("%p", True), ("@number", True)])
def test_globals_need_the_hosts_buffer_only_if_something_may_write_them(destination, needs_buffer):
    result = compile_ir(SOURCE.format(destination=destination), spirvgen.Target("vulkan1.3"))
    assert ("globals" in dict(result.kernels["k"].hidden_arguments)) == needs_buffer
