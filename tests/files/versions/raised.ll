; Only an operation with no expansion raises the version, and a hint then comes for free.
; RUN: | FREE
; RUN: --spirv-version=1.2 | FIXED
; RUN: -mtriple=spirv64v1.1-unknown-unknown | TRIPLE
; RUN: --target-env=opencl2.2 | ENV
; FREE: Version: 1.4
; FREE: NoSignedWrap
; FIXED-ERROR: OpPtrDiff needs SPIR-V 1.4, which --spirv-version=1.2 rules out
; TRIPLE-ERROR: which the triple's version 1.1 rules out
; ENV-ERROR: use --target-env=opencl
declare i32 @__spirv_PtrDiff(ptr addrspace(1), ptr addrspace(1))

define i32 @f(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %n) {
  %m = add nsw i32 %n, 1
  %distance = call i32 @__spirv_PtrDiff(ptr addrspace(1) %a, ptr addrspace(1) %b)
  ret i32 %distance
}
