; CHECK-ERROR: in function 'culprit': an atomic access of 128 bits
target triple = "spirv64-unknown-unknown"

define spir_func i128 @culprit(ptr addrspace(1) %p) {
  %old = atomicrmw add ptr addrspace(1) %p, i128 1 monotonic
  ret i128 %old
}
