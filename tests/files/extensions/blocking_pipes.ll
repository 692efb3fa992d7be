; RUN: --spirv-extensions=SPV_INTEL_blocking_pipes
; RUN: | OFF
; CHECK: OpCapability BlockingPipes
; CHECK: {{^ *}}OpReadPipeBlocking
; CHECK: {{^ *}}OpWritePipeBlocking
; OFF-ERROR: blocking_pipes

target triple = "spirv64"

declare void @__spirv_ReadPipeBlockingINTEL(target("spirv.Pipe", 0), ptr addrspace(4), i32, i32)
declare void @__spirv_WritePipeBlockingINTEL(target("spirv.Pipe", 1), ptr addrspace(4), i32, i32)

define spir_kernel void @forward(target("spirv.Pipe", 0) %from, target("spirv.Pipe", 1) %to) {
  %slot = alloca i32
  %packet = addrspacecast ptr %slot to ptr addrspace(4)
  call void @__spirv_ReadPipeBlockingINTEL(target("spirv.Pipe", 0) %from, ptr addrspace(4) %packet, i32 4, i32 4)
  call void @__spirv_WritePipeBlockingINTEL(target("spirv.Pipe", 1) %to, ptr addrspace(4) %packet, i32 4, i32 4)
  ret void
}
