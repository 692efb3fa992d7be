; Clang's spelling of a null pointer needs no generic address space.
; RUN: --target-env=opencl1.2
; CHECK: OpConstantNull

define spir_kernel void @k(ptr addrspace(1) %p) {
  store ptr addrspace(1) addrspacecast (ptr addrspace(4) null to ptr addrspace(1)), ptr addrspace(1) %p
  ret void
}
