; A copy whose length is not known goes by bytes, and a long one by its alignment, through private and device memory.
; RUN: --target-env=vulkan1.3
; CHECK-COUNT-2: OpLoopMerge
; expect: 00003039 9e37a9ea 0000239b

declare void @llvm.memcpy.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)
declare void @llvm.memcpy.p1.p0.i64(ptr addrspace(1), ptr, i64, i1)

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %copy = alloca [128 x i16], align 2
  call void @llvm.memcpy.p0.p1.i64(ptr align 2 %copy, ptr addrspace(1) align 4 %in, i64 256, i1 false)
  %first = load i32, ptr addrspace(1) %in
  %ten = sub i32 %first, 12335
  %length = zext i32 %ten to i64
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %copy, i64 %length, i1 false)
  ret void
}
