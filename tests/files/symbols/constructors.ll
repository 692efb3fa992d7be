; Constructors run in the order of their priorities. One that needs the device is not folded, nor is any after it.
; CHECK: OpEntryPoint Kernel {{%[0-9]+}} "__global_ctors"
; CHECK-DAG: OpName [[LATE:%[0-9]+]] "late"
; CHECK-DAG: OpName [[MIDDLE:%[0-9]+]] "middle"
; CHECK-DAG: OpName [[VALUE:%[0-9]+]] "value"
; CHECK: [[FOLDED:%[0-9]+]] = OpConstant {{%[0-9]+}} 42
; CHECK: [[VALUE]] = OpVariable {{%[0-9]+}} CrossWorkgroup [[FOLDED]]
; CHECK: OpFunctionCall {{%[0-9]+}} [[MIDDLE]]
; CHECK-NEXT: OpFunctionCall {{%[0-9]+}} [[LATE]]
@value = addrspace(1) global i32 0
@llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 9, ptr @late, ptr null },
  { i32, ptr, ptr } { i32 5, ptr @middle, ptr null },
  { i32, ptr, ptr } { i32 1, ptr @early, ptr null }
]

define internal void @late() {
  store i32 7, ptr addrspace(1) @value
  ret void
}

define internal void @middle() {
  store i32 43, ptr addrspace(1) @value
  store i32 ptrtoint (ptr addrspace(1) @value to i32), ptr addrspace(1) @value
  ret void
}

define internal void @early() {
  store i32 42, ptr addrspace(1) @value
  ret void
}
