; RUN: --target-env=opencl2.0 | NEW
; RUN: --target-env=opencl1.2 | OLD
; NEW: OpCapability GenericPointer
; OLD-ERROR: needs the GenericPointer capability, which opencl1.2 lacks

define i32 @f(ptr addrspace(4) %p) {
  %x = load i32, ptr addrspace(4) %p
  ret i32 %x
}
