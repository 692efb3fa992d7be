; Only the access that asks gets the control, not every use of the pointer.
; RUN: --spirv-extensions=SPV_INTEL_cache_controls | ON
; RUN: | OFF
; ON: OpDecorate [[ASKED:%[0-9]+]] CacheControlLoadINTEL 0 UncachedINTEL
; ON: OpDecorate [[ANNOTATED:%[0-9]+]] CacheControlStoreINTEL 1 WriteThroughINTEL
; ON: [[P:%[0-9]+]] = OpFunctionParameter
; ON: [[ASKED]] = OpPtrAccessChain
; ON-NEXT: OpLoad {{%[0-9]+}} [[ASKED]]
; ON-NEXT: OpLoad {{%[0-9]+}} [[P]]
; ON: [[ANNOTATED]] = OpPtrAccessChain
; OFF-NOT: CacheControl

@text = private addrspace(1) constant [13 x i8] c"{6443:\221,1\22}\00", section "llvm.metadata"

define spir_kernel void @k(ptr addrspace(1) %p) {
  %a = load i32, ptr addrspace(1) %p, !spirv.DecorationCacheControlINTEL !0
  %b = load i32, ptr addrspace(1) %p
  %q = call ptr addrspace(1) @llvm.ptr.annotation.p1.p1(ptr addrspace(1) %p, ptr addrspace(1) @text, ptr addrspace(1) null, i32 0, ptr addrspace(1) null)
  store i32 %b, ptr addrspace(1) %q
  ret void
}

!0 = !{!1}
!1 = !{i32 6442, i32 0, i32 0, i32 0}
