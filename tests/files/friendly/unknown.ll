; CHECK-ERROR: __spirv_ControlBarier names nothing in the SPIR-V grammar
; CHECK-ERROR: did you mean __spirv_ControlBarrier?
declare void @__spirv_ControlBarier(i32, i32, i32)

define spir_kernel void @k() {
  call void @__spirv_ControlBarier(i32 2, i32 2, i32 0)
  ret void
}
