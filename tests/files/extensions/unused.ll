; A module declares what it needs, however much it is allowed.
; RUN: --spirv-extensions=all
; CHECK: Version: 1.0
; CHECK-NEXT: Bound
; CHECK-NEXT: OpCapability Addresses
; CHECK-NEXT: OpCapability Kernel
; CHECK-NEXT: OpMemoryModel Physical64 OpenCL

define spir_kernel void @k(ptr addrspace(1) %p) {
  store float 1.0, ptr addrspace(1) %p
  ret void
}
