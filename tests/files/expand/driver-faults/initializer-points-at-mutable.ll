; expect: 00000005
; CHECK-SKIP: pocl: it moves mutable variables into a buffer, but leaves their old addresses in initializers
target triple = "spirv64-unknown-unknown"

@numbers = internal addrspace(1) global [2 x i32] [i32 4, i32 5]
@links = internal addrspace(1) global [2 x ptr addrspace(1)] [ptr addrspace(1) @numbers, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @numbers, i64 4)]

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %word = load i32, ptr addrspace(1) %in
  %index = and i32 %word, 1
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) @links, i32 %index
  %link = load ptr addrspace(1), ptr addrspace(1) %slot
  %number = load i32, ptr addrspace(1) %link
  store i32 %number, ptr addrspace(1) %out
  ret void
}
