; Memory that points at itself has no finite type, so somewhere it is cast.
; expect: 00000001
; CHECK: OpBitcast
define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %cell = alloca ptr
  store ptr %cell, ptr %cell
  %once = load ptr, ptr %cell
  %twice = load ptr, ptr %once
  %same = icmp eq ptr %twice, %cell
  %number = zext i1 %same to i32
  store i32 %number, ptr addrspace(1) %out
  ret void
}
