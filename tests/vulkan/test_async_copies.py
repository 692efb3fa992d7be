import numpy as np

from tests.support import compile_ir
from tools.drivers import Launch

ITEMS, ROW = 64, 20

# Each subgroup fetches a row of its own, and each of its work-items reports the row's number and its bytes.
SOURCE = """
%event = type target("spirv.Event")
@tile = internal addrspace(3) global [ITEMS x [ROW x i8]] undef

declare i32 @__spirv_BuiltInSubgroupId()
declare i64 @get_global_id(i32)
declare %event @__spirv_GroupAsyncCopy(i32, ptr addrspace(3), ptr addrspace(1), i64, i32, %event)
declare void @__spirv_GroupWaitEvents(i32, i32, ptr)

define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %rows, i32 %stride) {
  %events = alloca %event
  %row = call i32 @__spirv_BuiltInSubgroupId()
  %to = getelementptr [ROW x i8], ptr addrspace(3) @tile, i32 %row
  %from = getelementptr [ROW x i8], ptr addrspace(1) %rows, i32 %row
  %done = call %event @__spirv_GroupAsyncCopy(
      i32 3, ptr addrspace(3) %to, ptr addrspace(1) %from, i64 ROW, i32 %stride, %event zeroinitializer)
  store %event %done, ptr %events
  call void @__spirv_GroupWaitEvents(i32 3, i32 1, ptr %events)
  %fetched = load [ROW x i8], ptr addrspace(3) %to
  %item = call i64 @get_global_id(i32 0)
  %number = getelementptr { i8, [ROW x i8] }, ptr addrspace(1) %out, i64 %item, i32 0
  %bytes = getelementptr { i8, [ROW x i8] }, ptr addrspace(1) %out, i64 %item, i32 1
  %short = trunc i32 %row to i8
  store i8 %short, ptr addrspace(1) %number
  store [ROW x i8] %fetched, ptr addrspace(1) %bytes
  ret void
}
"""


def test_each_subgroup_makes_the_whole_of_its_own_copy(vulkan):
    source = SOURCE.replace("ITEMS", str(ITEMS)).replace("ROW", str(ROW))
    rows = np.random.default_rng(0).integers(1, 256, (ITEMS, ROW), np.uint8)
    launch = Launch("k", [np.zeros((ITEMS, 1 + ROW), np.uint8), rows, np.int32(1)], (ITEMS,), (ITEMS,))
    [[out, *_]] = vulkan.run(compile_ir(source, vulkan.target), [launch])
    assert out[:, 0].any(), "there is only one subgroup"
    np.testing.assert_array_equal(out[:, 1:], rows[out[:, 0]])
