; CHECK-ERROR: in function 'culprit': inline assembly
target triple = "spirv64-unknown-unknown"

define spir_func void @culprit() {
  call void asm sideeffect "nop", ""()
  ret void
}
