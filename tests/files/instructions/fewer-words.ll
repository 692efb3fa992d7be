; A block loads a builtin variable once, and only an import says that it keeps no copy of a pointer.
; CHECK: OpName [[KEPT:%[0-9a-z_]+]] "kept"
; CHECK-NOT: OpDecorate [[KEPT]] FuncParamAttr NoCapture
; CHECK: OpDecorate {{.*}} FuncParamAttr NoCapture
; CHECK-NOT: NoCapture
; CHECK: [[FIRST:%[0-9a-z_]+]] = OpLoad
; CHECK-NEXT: OpCompositeExtract {{.*}} [[FIRST]] 0
; CHECK-NEXT: OpCompositeExtract {{.*}} [[FIRST]] 1
; CHECK: OpLabel
; CHECK-NEXT: [[SECOND:%[0-9a-z_]+]] = OpLoad
; CHECK-NEXT: OpCompositeExtract {{.*}} [[SECOND]] 2

declare i64 @_Z13get_global_idj(i32)
declare void @note(ptr addrspace(1) captures(none), i64, i64, i64)

define spir_kernel void @k(ptr addrspace(1) captures(none) %kept) {
  %x = call i64 @_Z13get_global_idj(i32 0)
  %y = call i64 @_Z13get_global_idj(i32 1)
  br label %next
next:
  %z = call i64 @_Z13get_global_idj(i32 2)
  call void @note(ptr addrspace(1) %kept, i64 %x, i64 %y, i64 %z)
  ret void
}
