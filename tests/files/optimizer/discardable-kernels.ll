; Nothing in a module calls its kernels, so the optimizer would delete those with a discardable linkage.
; RUN: -O2
; RUN: -O2 --entry helper | ENTRY
; CHECK-DAG: OpEntryPoint Kernel {{%[0-9]+}} "internal"
; CHECK-DAG: OpEntryPoint Kernel {{%[0-9]+}} "tëmplate"
; CHECK-DAG: OpEntryPoint Kernel {{%[0-9]+}} "annotated"
; ENTRY: OpEntryPoint Kernel {{%[0-9]+}} "helper"
; ENTRY-COUNT-2: OpFunctionParameter
define internal spir_kernel void @internal(ptr addrspace(1) %p) {
  call void @helper(ptr addrspace(1) %p, i32 1)
  ret void
}

define linkonce_odr ptx_kernel void @"tëmplate"() {
  ret void
}

define internal void @annotated() {
  ret void
}

define internal void @helper(ptr addrspace(1) %p, i32 %unused) noinline {
  store i32 1, ptr addrspace(1) %p
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @annotated, !"kernel", i32 1}
