; CHECK-ERROR: in function 'culprit': an indirect call
; CHECK-ERROR: --spirv-extensions=SPV_INTEL_function_pointers
target triple = "spirv64-unknown-unknown"

define spir_func void @culprit(ptr %callee) {
  call spir_func void %callee()
  ret void
}
