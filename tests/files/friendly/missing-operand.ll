; CHECK-ERROR: in function 'k': OpControlBarrier has too few operands
declare void @__spirv_ControlBarrier(i32, i32)

define spir_kernel void @k() {
  call void @__spirv_ControlBarrier(i32 2, i32 2)
  ret void
}
