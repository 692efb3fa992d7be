; Without its extension this is expanded, so the selector never sees it.
; RUN:
; RUN: --target-env=vulkan1.3
; CHECK-ERROR: OpBitFieldInsert has too few operands

declare i32 @__spirv_BitFieldInsert(i32)

define spir_kernel void @k(ptr addrspace(1) %out, i32 %base) {
  %field = call i32 @__spirv_BitFieldInsert(i32 %base)
  store i32 %field, ptr addrspace(1) %out
  ret void
}
