; Intrinsics that leave no trace until an extension gives them an instruction.
; RUN: | PLAIN
; RUN: --spirv-extensions=all
; PLAIN-NOT: OpExtension
; CHECK: OpAssumeTrueKHR
; CHECK: OpExpectKHR
; CHECK: OpArithmeticFenceEXT
; CHECK: OpSaveMemoryINTEL
; CHECK: OpRestoreMemoryINTEL
target triple = "spirv64-unknown-unknown"

define spir_func float @hinted(i1 %condition, i32 %number, float %real) {
  call void @llvm.assume(i1 %condition)
  %likely = call i32 @llvm.expect(i32 %number, i32 1)
  %fenced = call float @llvm.arithmetic.fence(float %real)
  %mark = call ptr @llvm.stacksave()
  call void @llvm.stackrestore(ptr %mark)
  ret float %fenced
}
