; This layout puts an array's i16s four bytes apart, which must not become the stride of a memset or a compressstore.
; expect: 07070707 00000707 00030001
target datalayout = "e-i16:32"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call void @llvm.memset(ptr addrspace(1) align 2 %out, i8 7, i32 6, i1 false)
  %packed = alloca [4 x i8], align 4
  %out2 = getelementptr i8, ptr addrspace(1) %out, i32 8
  call void @llvm.masked.compressstore(<3 x i16> <i16 1, i16 2, i16 3>, ptr %packed, <3 x i1> <i1 1, i1 0, i1 1>)
  %both = load i32, ptr %packed, align 4
  store i32 %both, ptr addrspace(1) %out2, align 4
  ret void
}
