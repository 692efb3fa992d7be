; RUN: -mtriple=spirv64
; CHECK-ERROR: the module's data layout has 32-bit pointers, but -mtriple asks for 64-bit ones
target datalayout = "e-p:32:32-i64:64"
