; CHECK: OpEntryPoint Kernel [[KERNEL:%[0-9]+]] "__global_ctors"
; CHECK: OpExecutionMode [[KERNEL]] Initializer
; CHECK: OpName [[LATE:%[0-9]+]] "late"
; CHECK: OpName [[EARLY:%[0-9]+]] "early"
; CHECK: OpFunctionCall {{%[0-9]+}} [[EARLY]]
; CHECK-NEXT: OpFunctionCall {{%[0-9]+}} [[LATE]]
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 9, ptr @late, ptr null }, { i32, ptr, ptr } { i32 1, ptr @early, ptr null }]

define internal void @late() {
  ret void
}

define internal void @early() {
  ret void
}
