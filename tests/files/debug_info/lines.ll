; Lines hold until they change or their block ends, expansions keep theirs, and a record is no use of its value.
; RUN:
; RUN: --spirv-extensions=SPV_KHR_non_semantic_info | FULL
; RUN: --spirv-extensions=all --strip | STRIP
; expect: 39300000 39300003

; CHECK: [[KERNEL:%\d+]] = OpString "/src/kernel.cl"
; CHECK: [[HEADER:%\d+]] = OpString "/src/swap.h"
; CHECK: OpSource Unknown 0 [[KERNEL]]
; CHECK: OpLabel
; CHECK-NEXT: OpLine [[KERNEL]] 2 5
; CHECK-NEXT: OpLoad
; CHECK-NEXT: OpLine [[HEADER]] 9 1
; CHECK-NOT: Line
; CHECK: OpStore
; CHECK-NEXT: OpNoLine
; CHECK-NEXT: OpBranch
; CHECK-NEXT: OpLabel
; CHECK-NEXT: OpPhi
; CHECK-NEXT: OpLine [[KERNEL]] 2 5

; FULL-NOT: Float64
; FULL: OpLabel
; FULL-NEXT: DebugFunctionDefinition
; FULL: OpPhi
; FULL-NEXT: DebugScope
; FULL-NEXT: DebugValue

; STRIP-NOT: {{Debug|OpLine|OpString|OpName|OpExtension}}

target triple = "spirv64"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) !dbg !4 {
entry:
  %word = load i32, ptr addrspace(1) %in, !dbg !6
  #dbg_value(double 1.0, !9, !DIExpression(), !6)
  %swapped = call i32 @llvm.bswap.i32(i32 %word), !dbg !7
  store i32 %swapped, ptr addrspace(1) %out, !dbg !7
  br label %next, !dbg !8
next:
  %same = phi i32 [ %swapped, %entry ], !dbg !6
  #dbg_value(i32 %same, !9, !DIExpression(), !6)
  %sum = add i32 %same, 3, !dbg !6
  %second = getelementptr i32, ptr addrspace(1) %out, i64 1
  store i32 %sum, ptr addrspace(1) %second
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "kernel.cl", directory: "/src")
!3 = !DIFile(filename: "swap.h", directory: "/src")
!4 = distinct !DISubprogram(name: "main_kernel", file: !2, line: 1, unit: !0, spFlags: DISPFlagDefinition)
!5 = !DILexicalBlockFile(scope: !4, file: !3, discriminator: 0)
!6 = !DILocation(line: 2, column: 5, scope: !4)
!7 = !DILocation(line: 9, column: 1, scope: !5)
!8 = !DILocation(line: 0, scope: !4)
!9 = !DILocalVariable(name: "word", scope: !4, file: !2, line: 2)
