; CHECK-DAG: OpExecutionMode {{%[0-9]+}} LocalSize 8 4 1
; CHECK-DAG: OpExecutionMode {{%[0-9]+}} LocalSizeHint 2 1 1
; CHECK-DAG: OpExecutionMode {{%[0-9]+}} VecTypeHint 262149
; CHECK-DAG: OpExecutionMode {{%[0-9]+}} SubgroupSize 16
; CHECK-DAG: FuncParamAttr Zext
; CHECK-DAG: FuncParamAttr Sext
; CHECK-DAG: FuncParamAttr ByVal
; CHECK-DAG: FuncParamAttr NoAlias
; CHECK-DAG: FuncParamAttr NoWrite
; CHECK-DAG: Alignment 32
; CHECK: OpFunction {{%[0-9]+}} Inline|Const

define zeroext i8 @small(i16 signext %x) alwaysinline memory(none) {
  ret i8 0
}

define spir_kernel void @k(ptr byval({ i32, float }) %s, ptr addrspace(1) noalias readonly align 32 %p) !reqd_work_group_size !{i32 8, i32 4, i32 1} !work_group_size_hint !{i32 2, i32 1, i32 1} !vec_type_hint !{<4 x float> poison, i32 0} !intel_reqd_sub_group_size !{i32 16} {
  ret void
}
