; An access chain into a cooperative matrix, which SYCL keeps in a class with one member.
; RUN: --spirv-extensions=SPV_KHR_cooperative_matrix
; CHECK: [[FLOAT:%[0-9]+]] = OpTypeFloat 32
; CHECK: [[ELEMENT:%[0-9]+]] = OpTypePointer Generic [[FLOAT]]
; CHECK: [[PLACE:%[0-9]+]] = OpAccessChain [[ELEMENT]]
; CHECK-NEXT: OpLoad [[FLOAT]] [[PLACE]]
%joint_matrix = type { target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) }

declare target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) @__spirv_CompositeConstruct(float)
declare ptr addrspace(4) @__spirv_AccessChain(ptr addrspace(4), i64)

define spir_kernel void @k(ptr addrspace(1) %out, i64 %index) {
  %slot = alloca %joint_matrix
  %ones = call target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) @__spirv_CompositeConstruct(float 1.0)
  store target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2) %ones, ptr %slot
  %anywhere = addrspacecast ptr %slot to ptr addrspace(4)
  %place = call ptr addrspace(4) @__spirv_AccessChain(ptr addrspace(4) %anywhere, i64 %index)
  %element = load float, ptr addrspace(4) %place
  store float %element, ptr addrspace(1) %out
  ret void
}
