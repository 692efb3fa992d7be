; A hint is passed on where that is free, and never raises the version.
; RUN: --spirv-extensions=SPV_KHR_no_integer_wrap_decoration | EXT,ON
; RUN: --spirv-version=1.4 | CORE,ON
; RUN: --spirv-version=1.4 --spirv-extensions=SPV_KHR_no_integer_wrap_decoration | CORE,ON
; RUN: | OFF

; EXT: Version: 1.0
; EXT: OpExtension "SPV_KHR_no_integer_wrap_decoration"
; CORE: Version: 1.4
; CORE-NOT: OpExtension
; ON: OpDecorate [[SUM:%[0-9]+]] NoSignedWrap
; ON-NEXT: OpDecorate [[BOTH:%[0-9]+]] NoSignedWrap
; ON-NEXT: OpDecorate [[BOTH]] NoUnsignedWrap
; ON: [[SUM]] = OpIAdd
; ON-NEXT: [[BOTH]] = OpIMul
; OFF: Version: 1.0
; OFF-NOT: Wrap

define i32 @f(i32 %a) {
  %sum = add nsw i32 %a, 1
  %both = mul nuw nsw i32 %sum, %a
  %plain = sub i32 %both, %a
  ret i32 %plain
}
