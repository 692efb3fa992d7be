; RUN: --spirv-extensions=SPV_KHR_float_controls | EXT
; RUN: | CORE
; RUN: --spirv-max-version=1.3 | OLD
; EXT: Version: 1.0
; EXT: OpExtension "SPV_KHR_float_controls"
; EXT: DenormPreserve 32
; CORE: Version: 1.4
; CORE-NOT: OpExtension
; CORE: DenormPreserve 32
; OLD-ERROR: add --spirv-extensions=SPV_KHR_float_controls

define spir_kernel void @k() {
  ret void
}

!spirv.ExecutionMode = !{!0}
!0 = !{ptr @k, i32 4459, i32 32}
