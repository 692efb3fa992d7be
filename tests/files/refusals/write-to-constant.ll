; LLVM's verifier allows this, and each one is reported.
; CHECK-ERROR: :6: error: in function 'writes': a write to constant memory
; CHECK-ERROR: :7: error: in function 'writes': a write to constant memory

define spir_kernel void @writes(ptr addrspace(2) %p) {
  store i32 1, ptr addrspace(2) %p
  store i32 2, ptr addrspace(2) %p
  ret void
}
