; Odd integers keep their widths only if the extension is on, under the spelling that was asked for.
; RUN: --spirv-extensions=SPV_INTEL_arbitrary_precision_integers | INTEL,KEPT
; RUN: --spirv-extensions=SPV_ALTERA_arbitrary_precision_integers | ALTERA,KEPT
; RUN: | OFF

; INTEL: OpCapability ArbitraryPrecisionIntegersINTEL
; INTEL: OpExtension "SPV_INTEL_arbitrary_precision_integers"
; ALTERA: OpCapability ArbitraryPrecisionIntegersALTERA
; ALTERA: OpExtension "SPV_ALTERA_arbitrary_precision_integers"
; KEPT-DAG: [[I6:%[0-9]+]] = OpTypeInt 6 0
; KEPT-DAG: [[I13:%[0-9]+]] = OpTypeInt 13 0
; KEPT: OpConstant [[I6]] 2
; KEPT: OpConstant [[I13]] 42

; OFF-NOT: OpExtension
; OFF-DAG: OpTypeInt 8 0
; OFF-DAG: OpTypeInt 16 0

define i6 @six() {
  ret i6 2
}

define i13 @thirteen() {
  ret i13 42
}
