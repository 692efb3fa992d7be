; RUN: --target-env=vulkan1.3
; CHECK-ERROR: a pointer to address space 16 can't be expressed

define spir_kernel void @k(ptr addrspace(16) %out) {
  store i32 1, ptr addrspace(16) %out
  ret void
}
