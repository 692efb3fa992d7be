; LLVM's optimizer doesn't see that a vector of pointers leads to memory, so the intrinsic is hidden from it.
; RUN:
; RUN: -O2
; expect: 00000009
target triple = "spirv64-unknown-unknown"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %bucket = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 1, ptr addrspace(1) %bucket
  %buckets = getelementptr i32, ptr addrspace(1) %bucket, <2 x i32> zeroinitializer
  call void @llvm.experimental.vector.histogram.add(<2 x ptr addrspace(1)> %buckets, i32 4, <2 x i1> splat (i1 true))
  %count = load i32, ptr addrspace(1) %bucket
  store i32 0, ptr addrspace(1) %bucket
  store i32 %count, ptr addrspace(1) %out
  ret void
}
