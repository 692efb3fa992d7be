; Nothing may come between a merge instruction and its branch, so the branch's line goes before both.
; RUN: --target-env=vulkan1.3 | CHECK,LINES
; RUN: --target-env=vulkan1.3 --spirv-extensions=SPV_KHR_non_semantic_info | CHECK,FULL
; CHECK: OpLine {{%[0-9]+}} 2 7
; FULL-NEXT: DebugLine
; LINES-NEXT: OpSelectionMerge
; FULL-NEXT: OpSelectionMerge
; CHECK-NEXT: OpBranchConditional
; expect: 1
define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) !dbg !3 {
  %x = load i32, ptr addrspace(1) %in
  %c = icmp ugt i32 %x, 5
  br i1 %c, label %then, label %end, !dbg !5
then:
  store i32 1, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "if.cl", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "main_kernel", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{null})
!5 = !DILocation(line: 2, column: 7, scope: !3)
