; (-1, 2, 3, 4) . (255, 1, 1, 1) is -246; bits 4 to 11 of 0xf80 are -8 when signed.
; RUN: | OFF
; RUN: --spirv-extensions=SPV_KHR_integer_dot_product,SPV_KHR_bit_instructions | ON
; ON-SKIP: pocl: it has no integer dot product
; expect: ffffff0a 80000000 fffffff8 80000000
; OFF: Version: 1.0
; OFF-NOT: OpExtension
; ON: OpCapability DotProductInput4x8BitPacked
; ON: OpSUDot
; ON: OpBitFieldSExtract
declare i32 @__spirv_SUDot(i32, i32, i32)
declare i32 @__spirv_SUDotAccSat(i32, i32, i32, i32)
declare i32 @__spirv_BitFieldSExtract(i32, i32, i32)
declare i32 @__spirv_BitReverse(i32)

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %a = call i32 @__spirv_SUDot(i32 u0x040302ff, i32 u0x010101ff, i32 0)
  %b = call i32 @__spirv_SUDotAccSat(i32 u0x040302ff, i32 u0x010101ff, i32 u0x80000001, i32 0)
  %c = call i32 @__spirv_BitFieldSExtract(i32 u0xf80, i32 4, i32 8)
  %d = call i32 @__spirv_BitReverse(i32 1)
  %v0 = insertvalue [4 x i32] poison, i32 %a, 0
  %v1 = insertvalue [4 x i32] %v0, i32 %b, 1
  %v2 = insertvalue [4 x i32] %v1, i32 %c, 2
  %v3 = insertvalue [4 x i32] %v2, i32 %d, 3
  store [4 x i32] %v3, ptr addrspace(1) %out
  ret void
}
