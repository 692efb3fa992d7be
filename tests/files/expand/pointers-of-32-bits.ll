; On a 32-bit target, expansions count, compare and mask addresses in 32 bits, and so need no 64-bit integers.
; CHECK-NOT: OpCapability Int64
; CHECK: OpMemoryModel Physical32
; CHECK-NOT: OpTypeInt 64
target datalayout = "e-p:32:32-i64:64"
target triple = "spirv32-unknown-unknown"

@table = internal addrspace(1) constant [2 x i32] [i32 1, i32 2]
@link = addrspace(1) constant <{ i3, ptr addrspace(1) }> <{ i3 1, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @table, i32 1) }>

define spir_kernel void @narrow(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %length, <5 x i7> %offsets) {
  call void @llvm.memmove(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %length, i1 false)
  call void @llvm.memset(ptr addrspace(1) %in, i8 1, i32 %length, i1 false)
  %aligned = call ptr addrspace(1) @llvm.ptrmask(ptr addrspace(1) %in, i32 -16)
  %old = atomicrmw nand ptr addrspace(1) %aligned, i8 3 monotonic, align 1
  %pointers = getelementptr { i3, i17 }, ptr addrspace(1) %in, <5 x i7> %offsets, i32 1
  %valid = icmp ne <5 x ptr addrspace(1)> %pointers, zeroinitializer
  call void @llvm.masked.scatter(<5 x i7> %offsets, <5 x ptr addrspace(1)> %pointers, <5 x i1> %valid)
  ret void
}
