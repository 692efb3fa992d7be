; RUN: --spirv-extensions=SPV_INTEL_usm_storage_classes | ON
; RUN: | OFF
; ON-SKIP: pocl,intel: they lack the storage classes
; expect: 00003039
; ON: OpTypePointer DeviceOnlyINTEL
; ON: OpTypePointer HostOnlyINTEL
; ON: OpPtrCastToCrossWorkgroupINTEL
; OFF-NOT: INTEL
target triple = "spir64"

define spir_kernel void @main_kernel(ptr addrspace(5) %out, ptr addrspace(6) %in) {
  %global = addrspacecast ptr addrspace(6) %in to ptr addrspace(1)
  %x = load i32, ptr addrspace(1) %global
  store i32 %x, ptr addrspace(5) %out
  ret void
}
