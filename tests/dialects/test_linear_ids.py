import numpy as np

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


def test_linear_ids_in_ir_that_states_no_opencl_version(any_driver):
    launch = Launch("k", [np.full((2, 6, 4), -1, np.int64)], (4, 6, 2), (2, 3, 2), offset=(5, 6, 7))
    [[out]] = any_driver.run(compile_ir(SOURCE, any_driver.target), [launch])
    np.testing.assert_array_equal(out, np.tile(np.arange(12).reshape(2, 3, 2), (1, 2, 2)))
