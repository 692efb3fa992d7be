; The extension gives the type and its conversions, but no arithmetic.
; RUN: --spirv-extensions=SPV_KHR_bfloat16
; CHECK: OpCapability BFloat16TypeKHR
; CHECK: [[BFLOAT:%[0-9]+]] = OpTypeFloat 16 BFloat16KHR
; CHECK: [[FLOAT:%[0-9]+]] = OpTypeFloat 32
; CHECK: OpConstant [[BFLOAT]] 1.5
; CHECK: OpFConvert [[FLOAT]]
; CHECK: OpFAdd [[FLOAT]]
; CHECK-NEXT: OpFConvert [[BFLOAT]]

define bfloat @f(bfloat %x) {
  %sum = fadd bfloat %x, 1.5
  ret bfloat %sum
}
