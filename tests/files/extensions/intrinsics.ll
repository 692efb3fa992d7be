; Intrinsics that have an instruction of their own in some extension.
; RUN: --spirv-extensions=SPV_KHR_expect_assume,SPV_KHR_bit_instructions,SPV_KHR_fma,SPV_EXT_arithmetic_fence | ON
; RUN: | OFF

; ON: OpAssumeTrueKHR
; ON: OpExpectKHR
; ON: OpBitReverse
; ON: OpFmaKHR
; ON: OpArithmeticFenceEXT
; OFF-NOT: OpExtension
; OFF: OpExtInst {{.*}} fma

define float @f(i32 %n, float %x, i1 %known) {
  call void @llvm.assume(i1 %known)
  %likely = call i32 @llvm.expect.i32(i32 %n, i32 4)
  %reversed = call i32 @llvm.bitreverse.i32(i32 %likely)
  %y = bitcast i32 %reversed to float
  %fused = call float @llvm.fma.f32(float %x, float %y, float %x)
  %fenced = call float @llvm.arithmetic.fence.f32(float %fused)
  ret float %fenced
}
