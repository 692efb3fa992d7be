; RUN: --target-env=vulkan1.3
; CHECK-ERROR: Vulkan needs IR with 64-bit pointers
target triple = "spir"

define spir_kernel void @k() {
  ret void
}
