; OpenCL's library has no bfloat, whether or not the target has the type.
; RUN:
; RUN: --spirv-extensions=SPV_KHR_bfloat16 | CHECK,TYPE
; TYPE: OpTypeFloat 16 BFloat16KHR
; CHECK: %[[FLOAT:[0-9]+]] = OpTypeFloat 32
; CHECK: OpExtInst %[[FLOAT]] %{{[0-9]+}} cbrt
target triple = "spirv64-unknown-unknown"

declare spir_func bfloat @_Z16__spirv_ocl_cbrtDF16b(bfloat)

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = load bfloat, ptr addrspace(1) %in
  %y = call spir_func bfloat @_Z16__spirv_ocl_cbrtDF16b(bfloat %x)
  store bfloat %y, ptr addrspace(1) %out
  ret void
}
