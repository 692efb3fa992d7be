; RUN:
; RUN: --spirv-extensions=SPV_INTEL_variable_length_array | EXTENDED
; CHECK-ERROR: in function 'culprit': an alloca whose size is known only at run time
; CHECK-ERROR: --spirv-extensions=SPV_INTEL_variable_length_array
; EXTENDED: OpVariableLengthArrayINTEL
target triple = "spirv64-unknown-unknown"

define spir_func void @culprit(i32 %count) {
  %numbers = alloca i32, i32 %count
  store volatile i32 1, ptr %numbers
  ret void
}
