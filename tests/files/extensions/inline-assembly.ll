; RUN: --spirv-extensions=SPV_INTEL_inline_assembly | ON
; RUN: | OFF
; ON: OpDecorate [[CODE:%[0-9]+]] SideEffectsINTEL
; ON: [[TARGET:%[0-9]+]] = OpAsmTargetINTEL "spir64"
; ON: [[CODE]] = OpAsmINTEL {{%[0-9]+ %[0-9]+}} [[TARGET]] "mov $0, $1" "=r,r"
; ON: OpAsmCallINTEL {{%[0-9]+}} [[CODE]] %
; OFF-ERROR: in function 'f': inline assembly
; OFF-ERROR: add --spirv-extensions=SPV_INTEL_inline_assembly
target triple = "spir64"

define i32 @f(i32 %x) {
  %y = call i32 asm sideeffect "mov $0, $1", "=r,r"(i32 %x)
  ret i32 %y
}
