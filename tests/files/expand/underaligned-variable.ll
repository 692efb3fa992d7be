; PoCL places a mutable variable as the decoration says, but initializes it as if it had its type's alignment.
; CHECK: Alignment 32
; expect: 00000002 00000001
target triple = "spirv64-unknown-unknown"

@first = internal addrspace(1) global i32 1, align 4
@lanes = internal addrspace(1) global [2 x <8 x i32>] [<8 x i32> splat (i32 2), <8 x i32> splat (i32 3)], align 4

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lane = load volatile i32, ptr addrspace(1) @lanes
  %first = load volatile i32, ptr addrspace(1) @first
  store i32 %lane, ptr addrspace(1) %out
  %out1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %first, ptr addrspace(1) %out1
  ret void
}
