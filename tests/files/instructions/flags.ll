; Only a kernel that reaches arithmetic without `contract` forbids contraction.
; CHECK: OpEntryPoint Kernel [[LOOSE:%[0-9]+]] "loose"
; CHECK: OpEntryPoint Kernel [[EXACT:%[0-9]+]] "exact"
; CHECK-NEXT: OpExecutionMode [[EXACT]] ContractionOff
; CHECK-NOT: OpExecutionMode
; CHECK: FPFastMathMode NotNaN|NotInf|NSZ|AllowRecip|Fast
; CHECK: FPFastMathMode NotNaN|NSZ{{$}}
; CHECK: OpLoad {{.*}} Volatile|Aligned 16
; CHECK: OpStore {{.*}} Aligned|Nontemporal 4

define spir_kernel void @loose(ptr addrspace(1) %p) {
  %x = load volatile float, ptr addrspace(1) %p, align 16
  %y = fmul fast float %x, %x
  store float %y, ptr addrspace(1) %p, !nontemporal !{i32 1}
  ret void
}

define internal float @square(float %x) {
  %y = fmul nnan nsz float %x, %x
  ret float %y
}

define spir_kernel void @exact(float %x) {
  %y = call float @square(float %x)
  ret void
}
