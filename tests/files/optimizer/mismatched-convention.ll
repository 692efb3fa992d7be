; The optimizer would delete a call that lacks its callee's convention.
; RUN: -O2
; RUN: -O2 --target-env=vulkan1.3
; expect: 7
define spir_func void @put(ptr addrspace(1) %p) {
  store i32 7, ptr addrspace(1) %p
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call void @put(ptr addrspace(1) %out)
  ret void
}
