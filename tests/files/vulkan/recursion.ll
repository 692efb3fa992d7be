; RUN: --target-env=vulkan1.3
; CHECK-ERROR: recursion (through @again)
define internal void @again() {
  call void @again()
  ret void
}

define spir_kernel void @k() {
  call void @again()
  ret void
}
