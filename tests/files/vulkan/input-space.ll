; RUN: --target-env=vulkan1.3
; CHECK-ERROR: a pointer to address space 7 can't be expressed

define spir_kernel void @k(ptr addrspace(7) %out) {
  store i32 1, ptr addrspace(7) %out
  ret void
}
