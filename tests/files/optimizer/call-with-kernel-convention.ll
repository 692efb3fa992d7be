; Older clangs give the call of a kernel its convention, which LLVM 22 refuses.
; RUN:
; RUN: -O2 --target-env=vulkan1.3
; expect: 7
define spir_kernel void @put(ptr addrspace(1) %p) {
  store i32 7, ptr addrspace(1) %p
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call spir_kernel void @put(ptr addrspace(1) %out)
  ret void
}
