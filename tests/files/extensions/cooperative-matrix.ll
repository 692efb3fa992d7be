; RUN: --spirv-extensions=SPV_KHR_cooperative_matrix | ON
; RUN: | OFF
; ON: OpCapability CooperativeMatrixKHR
; ON: [[TYPE:%[0-9]+]] = OpTypeCooperativeMatrixKHR
; ON: OpCooperativeMatrixLoadKHR [[TYPE]]
; ON: OpCooperativeMatrixLengthKHR {{%[0-9]+}} [[TYPE]]
; ON: OpCooperativeMatrixStoreKHR
; OFF-ERROR: add --spirv-extensions=SPV_KHR_cooperative_matrix

declare target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) @__spirv_CooperativeMatrixLoadKHR(ptr addrspace(1), i32, i32)
declare i32 @__spirv_CooperativeMatrixLengthKHR(target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2))
declare void @__spirv_CooperativeMatrixStoreKHR(ptr addrspace(1), target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2), i32, i32)

define spir_kernel void @k(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %m = call target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) @__spirv_CooperativeMatrixLoadKHR(ptr addrspace(1) %from, i32 0, i32 8)
  %n = call i32 @__spirv_CooperativeMatrixLengthKHR(target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) %m)
  call void @__spirv_CooperativeMatrixStoreKHR(ptr addrspace(1) %to, target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) %m, i32 0, i32 %n)
  ret void
}
