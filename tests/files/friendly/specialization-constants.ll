; CHECK-SKIP: vulkan: the size of an alloca must be a plain constant there
; expect: 00000007 3fc00000 00000001
; CHECK-DAG: OpDecorate [[LENGTH:%[0-9]+]] SpecId 3
; CHECK-DAG: SpecId 4
; CHECK-DAG: SpecId 5
; CHECK: [[LENGTH]] = OpSpecConstant {{%[0-9]+}} 7
; CHECK: OpTypeArray {{%[0-9]+}} [[LENGTH]]
; CHECK: OpSpecConstantTrue

declare i32 @_Z20__spirv_SpecConstantii(i32, i32)
declare float @_Z20__spirv_SpecConstantif(i32, float)
declare i1 @_Z20__spirv_SpecConstantib(i32, i1)
declare { i32, float } @_Z29__spirv_SpecConstantCompositeif(i32, float)

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %length = call i32 @_Z20__spirv_SpecConstantii(i32 3, i32 7)
  %scale = call float @_Z20__spirv_SpecConstantif(i32 4, float 1.5)
  %flag = call i1 @_Z20__spirv_SpecConstantib(i32 5, i1 true)
  %both = call { i32, float } @_Z29__spirv_SpecConstantCompositeif(i32 %length, float %scale)
  store { i32, float } %both, ptr addrspace(1) %out
  %array = alloca i32, i32 %length
  %last = getelementptr i32, ptr %array, i32 6
  %number = zext i1 %flag to i32
  store i32 %number, ptr %last
  %back = load i32, ptr %last
  %third = getelementptr i32, ptr addrspace(1) %out, i32 2
  store i32 %back, ptr addrspace(1) %third
  ret void
}
