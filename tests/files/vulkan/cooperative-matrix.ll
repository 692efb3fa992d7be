; RUN: --target-env=vulkan1.3 --spirv-extensions=SPV_KHR_cooperative_matrix
; CHECK: OpCooperativeMatrixLoadKHR
; CHECK: OpCooperativeMatrixMulAddKHR
; CHECK: OpCooperativeMatrixStoreKHR
declare target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 0) @__spirv_CooperativeMatrixLoadKHR_A(ptr addrspace(1), i32, i32)
declare target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 1) @__spirv_CooperativeMatrixLoadKHR_B(ptr addrspace(3), i32, i32)
declare target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) @__spirv_CompositeConstruct(float)
declare target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) @__spirv_CooperativeMatrixMulAddKHR(target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 0), target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 1), target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2))
declare void @__spirv_CooperativeMatrixStoreKHR(ptr addrspace(1), target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2), i32, i32)

define spir_kernel void @k(ptr addrspace(1) %c, ptr addrspace(1) %a, ptr addrspace(3) %b) {
  %left = call target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 0) @__spirv_CooperativeMatrixLoadKHR_A(ptr addrspace(1) %a, i32 0, i32 8)
  %right = call target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 1) @__spirv_CooperativeMatrixLoadKHR_B(ptr addrspace(3) %b, i32 0, i32 8)
  %zero = call target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) @__spirv_CompositeConstruct(float 0.0)
  %sum = call target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) @__spirv_CooperativeMatrixMulAddKHR(target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 0) %left, target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 1) %right, target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) %zero)
  call void @__spirv_CooperativeMatrixStoreKHR(ptr addrspace(1) %c, target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) %sum, i32 0, i32 8)
  ret void
}
