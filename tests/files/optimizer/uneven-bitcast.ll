; LLVM's optimizer would fold this wrongly, since neither lane width divides the other, so it is not run.
; RUN:
; RUN: -O2
; expect: 00020001 00000003
target triple = "spirv64-unknown-unknown"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lanes = bitcast <3 x i16> <i16 1, i16 2, i16 3> to <2 x i24>
  store <2 x i24> %lanes, ptr addrspace(1) %out, align 4
  ret void
}
