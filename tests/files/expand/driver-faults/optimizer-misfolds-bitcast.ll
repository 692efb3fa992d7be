; The other way round, from <2 x i24> to <3 x i16>, the optimizer aborts, which is reported as an error.
; RUN:
; RUN: -O2 | OPTIMIZED
; expect: 00020001 00000003
; OPTIMIZED-SKIP: pocl,intel: LLVM's optimizer folds a bitcast wrongly unless one lane width divides the other
target triple = "spirv64-unknown-unknown"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lanes = bitcast <3 x i16> <i16 1, i16 2, i16 3> to <2 x i24>
  store <2 x i24> %lanes, ptr addrspace(1) %out, align 4
  ret void
}
