; RUN: --spirv-version=1.4 --spirv-extensions=SPV_INTEL_kernel_attributes
; CHECK-DAG: OpExecutionMode {{%[0-9]+}} LocalSize 4 2 1
; CHECK-DAG: OpExecutionMode {{%[0-9]+}} MaxWorkgroupSizeINTEL 8 1 1
; CHECK-DAG: OpSource OpenCL_CPP 100000
; CHECK-DAG: OpString "kernel_arg_type.k.int*,"
; CHECK-DAG: OpName [[P:%[0-9]+]] "data"
; CHECK: Alignment 64
; CHECK-DAG: OpDecorate [[P]] MaxByteOffset 256
; CHECK-DAG: OpDecorateString {{%[0-9]+}} UserSemantic "hot"
; CHECK-DAG: FPRoundingMode RTZ
; CHECK-NOT: Alignment 4

@counter = addrspace(1) global i32 0, align 4, !spirv.Decorations !{!{i32 44, i32 64}}
@note = private addrspace(1) constant [4 x i8] c"hot\00", section "llvm.metadata"

define spir_kernel void @k(ptr addrspace(1) %0) !spirv.ParameterDecorations !{!{!{i32 45, i32 256}}} !max_work_group_size !{i32 8} !kernel_arg_name !{!"data"} !kernel_arg_type !{!"int*"} {
  %slot = alloca double
  call void @llvm.var.annotation.p0.p1(ptr %slot, ptr addrspace(1) @note, ptr addrspace(1) null, i32 0, ptr addrspace(1) null)
  %wide = load double, ptr %slot
  %narrow = fptrunc double %wide to float, !spirv.Decorations !{!{i32 39, i32 1}}
  store float %narrow, ptr addrspace(1) %0
  ret void
}

!spirv.ExecutionMode = !{!0}
!spirv.Source = !{!1}
!0 = !{ptr @k, i32 17, i32 4, i32 2, i32 1}
!1 = !{i32 4, i32 100000}
