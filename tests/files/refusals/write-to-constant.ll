; LLVM's verifier allows both of these, and each is reported.
; CHECK-ERROR: :4: error: the thread-local variable @own
; CHECK-ERROR: :7: error: in function 'writes': a write to constant memory
@own = thread_local addrspace(1) global i32 0

define spir_kernel void @writes(ptr addrspace(2) %p) {
  store i32 1, ptr addrspace(2) %p
  ret void
}
