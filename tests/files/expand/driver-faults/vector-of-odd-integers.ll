; RUN:
; RUN: --spirv-extensions=SPV_INTEL_arbitrary_precision_integers | WHOLE
; expect: 0077c18b 00000020
; WHOLE: OpTypeInt 24 0
; WHOLE-SKIP: pocl,intel: both compute wrongly with a vector of integers of an odd width
define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %word = load i32, ptr addrspace(1) %in
  %lane = and i32 %word, 1
  %narrow = insertelement <2 x i24> <i24 7848331, i24 -2>, i24 32, i32 %lane
  %wide = sext <2 x i24> %narrow to <2 x i32>
  store <2 x i32> %wide, ptr addrspace(1) %out, align 4
  ret void
}
