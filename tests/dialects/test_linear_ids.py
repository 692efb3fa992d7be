import numpy as np
import pytest

from tests.support import compile_ir
from tools.drivers import Launch

SOURCE = """
declare i64 @get_global_linear_id()
declare i64 @get_local_linear_id()

define spir_kernel void @k(ptr addrspace(1) %out) {
  %global = call i64 @get_global_linear_id()
  %local = call i64 @get_local_linear_id()
  %slot = getelementptr i64, ptr addrspace(1) %out, i64 %global
  store i64 %local, ptr addrspace(1) %slot
  ret void
}
"""


@pytest.mark.parametrize("prefix", ["", "__ockl_"])
@pytest.mark.parametrize("version", ["", "!opencl.ocl.version = !{!0}\n!0 = !{i32 2, i32 0}"], ids=["none", "2.0"])
def test_linear_ids_whether_or_not_the_ir_states_an_opencl_version(any_driver, prefix, version):
    source = SOURCE.replace("@get_", f"@{prefix}get_") + version
    launch = Launch("k", [np.full((2, 6, 4), -1, np.int64)], (4, 6, 2), (2, 3, 2), offset=(5, 6, 7))
    [[out]] = any_driver.run(compile_ir(source, any_driver.target), [launch])
    np.testing.assert_array_equal(out, np.tile(np.arange(12).reshape(2, 3, 2), (1, 2, 2)))
