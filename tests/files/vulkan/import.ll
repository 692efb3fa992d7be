; RUN: --target-env=vulkan1.3
; CHECK-ERROR: the import @elsewhere
; CHECK-ERROR: give its definition with --link
declare void @elsewhere()

define spir_kernel void @k() {
  call void @elsewhere()
  ret void
}
