; An initializer holds poison, which is loaded and frozen. Whatever the frozen value is, out[0] is 1.
; expect: 1
@table = internal addrspace(2) constant [2 x i32] [i32 1, i32 poison]

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %loaded = load i32, ptr addrspace(2) getelementptr (i32, ptr addrspace(2) @table, i64 1)
  %frozen = freeze i32 %loaded
  %is_zero = icmp eq i32 %frozen, 0
  %is_other = icmp ne i32 %frozen, 0
  %is_either = xor i1 %is_zero, %is_other
  %result = select i1 %is_either, i32 1, i32 2
  store i32 %result, ptr addrspace(1) %out
  ret void
}
