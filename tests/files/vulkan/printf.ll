; RUN: --target-env=vulkan1.3 --spirv-extensions=SPV_KHR_non_semantic_info | ON
; RUN: --target-env=vulkan1.3 | OFF
; ON: OpExtInstImport "NonSemantic.DebugPrintf"
; ON: OpString "x: %d %2.1f,%2.1f 5%%"
; ON: OpExtInst {{.*}} DebugPrintf
; OFF-NOT: Printf
@format = internal addrspace(2) constant [23 x i8] c"%s: %hhd %2.1v2hlf 5%%\00"
@name = internal addrspace(2) constant [2 x i8] c"x\00"
declare i32 @printf(ptr addrspace(2), ...)

define spir_kernel void @k(i8 %n, <2 x float> %v) {
  %r = call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @format, ptr addrspace(2) @name, i8 %n, <2 x float> %v)
  ret void
}
