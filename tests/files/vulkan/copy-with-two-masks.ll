; The source has a mask of its own, which says that it is aligned to a byte only.
; RUN: --target-env=vulkan1.3
; RUN: --spirv-version=1.0 | KERNEL
; KERNEL: OpCopyMemorySized {{[^A]*}} Aligned 1{{$}}
; CHECK-NOT: OpLoad {{.*}} Aligned|NonPrivatePointer 4
; CHECK: OpLoad {{.*}} Aligned|NonPrivatePointer 1
; expect: ea000030

declare void @__spirv_CopyMemorySized(ptr addrspace(1), ptr addrspace(1), i64, i32, i32, i32, i32)

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %odd = getelementptr i8, ptr addrspace(1) %in, i64 1
  call void @__spirv_CopyMemorySized(ptr addrspace(1) %out, ptr addrspace(1) %odd, i64 4, i32 2, i32 4, i32 2, i32 1)
  ret void
}
