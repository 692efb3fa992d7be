; A global pointer that is cast to address space 0 in SPIR IR, as a linked NVPTX library does, and goes through memory.
; expect: 9
target triple = "spirv64"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %private = alloca i32
  %slot = alloca ptr
  %word = load i32, ptr addrspace(1) %out
  %is_zero = icmp eq i32 %word, 0
  %global = addrspacecast ptr addrspace(1) %out to ptr
  %either = select i1 %is_zero, ptr %global, ptr %private
  store ptr %either, ptr %slot
  %back = load ptr, ptr %slot
  store i32 9, ptr %back
  ret void
}
