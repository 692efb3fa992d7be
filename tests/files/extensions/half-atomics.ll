; RUN: --spirv-extensions=all
; CHECK-DAG: OpCapability AtomicFloat16VectorNV
; CHECK-DAG: OpCapability AtomicFloat16AddEXT
; CHECK-NOT: OpAtomicCompareExchange

define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, half %one, <2 x half> %two) {
  %a = atomicrmw fadd ptr addrspace(1) %p, half %one monotonic
  %b = atomicrmw fadd ptr addrspace(1) %q, <2 x half> %two monotonic
  ret void
}
