; RUN: --spirv-extensions=SPV_KHR_float_controls2,SPV_INTEL_fp_max_error
; CHECK: OpExecutionModeId {{%[0-9]+}} FPFastMathDefault
; CHECK-NOT: ContractionOff
; CHECK: FPFastMathMode AllowContract|AllowReassoc
; CHECK: FPMaxErrorDecorationINTEL 2.5

define spir_kernel void @k(ptr addrspace(1) %p, float %x) {
  %a = fadd contract reassoc float %x, %x
  %b = fmul float %a, %x
  %c = fdiv float %b, %x, !fpmath !1
  store float %c, ptr addrspace(1) %p
  ret void
}

!spirv.ExecutionMode = !{!0}
!0 = !{ptr @k, i32 6028, float poison, i32 0}
!1 = !{float 2.5}
