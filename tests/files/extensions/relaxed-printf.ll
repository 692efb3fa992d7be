; RUN: --spirv-extensions=SPV_EXT_relaxed_printf_string_address_space | ON
; RUN: | OFF
; ON: OpExtension "SPV_EXT_relaxed_printf_string_address_space"
; ON: OpExtInst {{.*}} printf
; OFF-ERROR: add --spirv-extensions=SPV_EXT_relaxed_printf_string_address_space
declare i32 @printf(ptr addrspace(1), ...)

define spir_kernel void @k(ptr addrspace(1) %format) {
  %written = call i32 (ptr addrspace(1), ...) @printf(ptr addrspace(1) %format)
  ret void
}
