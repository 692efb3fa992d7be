; The workgroup size is ids 0 to 2, a local argument's size is id 3, and the IR's own id 1 makes way.
; RUN: --target-env=vulkan1.3 | CHECK,NEW
; RUN: --target-env=vulkan1.2 | CHECK,OLD
; CHECK: OpMemoryModel PhysicalStorageBuffer64 Vulkan
; CHECK: OpEntryPoint GLCompute {{%[0-9]+}} "k"
; NEW: OpExecutionModeId {{%[0-9]+}} LocalSizeId
; CHECK-DAG: SpecId 0
; CHECK-DAG: SpecId 1
; CHECK-DAG: SpecId 2
; CHECK-DAG: SpecId 3
; CHECK-DAG: SpecId 4
; CHECK-DAG: OpMemberDecorate {{%[0-9]+}} 3 Offset 12
; CHECK-DAG: NoContraction
; OLD-DAG: BuiltIn WorkgroupSize
declare float @__spirv_SpecConstant(i32, float)

define spir_kernel void @k(float %x, ptr addrspace(3) %scratch, ptr addrspace(1) %out) {
  %scale = call float @__spirv_SpecConstant(i32 1, float 2.0)
  %y = fmul contract float %x, %scale
  store float %y, ptr addrspace(3) %scratch
  %z = load float, ptr addrspace(3) %scratch
  store float %z, ptr addrspace(1) %out
  ret void
}
