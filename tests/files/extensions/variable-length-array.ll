; RUN: --spirv-extensions=SPV_INTEL_variable_length_array | ON
; RUN: | OFF
; ON-SKIP: pocl: it has no variable-length arrays
; expect: 00003039

; ON: OpSaveMemoryINTEL
; ON: OpVariableLengthArrayINTEL
; ON: OpRestoreMemoryINTEL
; OFF-ERROR: in function 'main_kernel': an alloca whose size is known only at run time needs the extension
; OFF-ERROR: add --spirv-extensions=SPV_INTEL_variable_length_array

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = load i32, ptr addrspace(1) %in
  %count = and i32 %x, 63
  %mark = call ptr @llvm.stacksave()
  %array = alloca i32, i32 %count
  %slot = getelementptr i32, ptr %array, i32 56
  store volatile i32 %x, ptr %slot
  %y = load volatile i32, ptr %slot
  call void @llvm.stackrestore(ptr %mark)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
