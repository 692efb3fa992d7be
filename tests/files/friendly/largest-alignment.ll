; LLVM's largest alignment doesn't fit in a word, so each promise of it is halved.
; CHECK: Alignment 2147483648
; CHECK: OpLoad {{.*}} Aligned 2147483648
; CHECK: OpStore {{.*}} Aligned 2147483648
; CHECK: OpCopyMemorySized {{.*}} Aligned 2147483648
; RUN:
; RUN: --target-env=vulkan1.3 | VULKAN
; VULKAN: OpAtomicIAdd
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)

define spir_kernel void @k(ptr addrspace(1) align 4294967296 %out, ptr addrspace(1) %in) {
  %v = load i32, ptr addrspace(1) %in, align 4294967296
  store i32 %v, ptr addrspace(1) %out, align 4294967296
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 4294967296 %out, ptr addrspace(1) align 4294967296 %in, i64 64, i1 false)
  call void @llvm.memset.p1.i64(ptr addrspace(1) align 4294967296 %out, i8 1, i64 64, i1 false)
  %old = atomicrmw add ptr addrspace(1) %out, i32 1 monotonic, align 4294967296
  store <5 x i32> splat (i32 1), ptr addrspace(1) %out, align 4294967296
  ret void
}
