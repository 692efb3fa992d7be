; RUN:
; CHECK-COUNT-2: OpExtInst {{.*}} printf
target triple = "amdgcn-amd-amdhsa"
@a = private addrspace(4) constant [3 x i8] c"a\0A\00"
@b = private addrspace(4) constant [3 x i8] c"b\0A\00"
declare i64 @__ockl_printf_begin(i64)
declare i64 @__ockl_printf_append_string_n(i64, ptr, i64, i32)

define amdgpu_kernel void @k(i32 %n) {
  %is_zero = icmp eq i32 %n, 0
  %message = call i64 @__ockl_printf_begin(i64 0)
  %format = select i1 %is_zero, ptr addrspacecast (ptr addrspace(4) @a to ptr), ptr addrspacecast (ptr addrspace(4) @b to ptr)
  %sent = call i64 @__ockl_printf_append_string_n(i64 %message, ptr %format, i64 3, i32 1)
  ret void
}
