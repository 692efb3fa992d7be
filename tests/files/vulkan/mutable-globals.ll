; Written globals lie in the host's buffer, with the pointers between them relocated.
; RUN: --target-env=vulkan1.3
; expect: 0000002a 00000007
@counter = addrspace(1) global i32 41
@other = addrspace(1) global i32 7
@link = addrspace(1) constant { i32, ptr addrspace(1) } { i32 0, ptr addrspace(1) @other }

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %old = atomicrmw add ptr addrspace(1) @counter, i32 1 seq_cst
  %new = load i32, ptr addrspace(1) @counter
  store i32 %new, ptr addrspace(1) %out
  %p = load ptr addrspace(1), ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @link, i32 8)
  %x = load i32, ptr addrspace(1) %p
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %x, ptr addrspace(1) %second
  ret void
}
