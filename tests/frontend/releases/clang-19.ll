; ModuleID = 'kernel.cl'
source_filename = "kernel.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

@floats = dso_local local_unnamed_addr addrspace(2) constant [8 x float] [float 0x3FF69FBE80000000, float 0x3736500000000000, float -0.000000e+00, float 0x7FF0000000000000, float 0xFFF0000000000000, float 0x7FF8000000000000, float 0x47EFFFFFE0000000, float 0x3FB99999A0000000], align 4, !dbg !0
@doubles = dso_local local_unnamed_addr addrspace(2) constant [5 x double] [double 1.414000e+00, double 9.999880e-321, double 0x7FF0000000000005, double 0xFFF8000000000007, double 0x7FEFFFFFFFFFFFFF], align 8, !dbg !16
@halves = dso_local local_unnamed_addr addrspace(2) constant [4 x half] [half 0xH3DA8, half 0xH0002, half 0xH7BFF, half 0xH2E66], align 2, !dbg !22

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: write, inaccessiblemem: write)
define dso_local spir_kernel void @numbers(ptr addrspace(1) nocapture noundef writeonly align 4 %0, i32 noundef %1) local_unnamed_addr #0 !dbg !35 !kernel_arg_addr_space !42 !kernel_arg_access_qual !43 !kernel_arg_type !44 !kernel_arg_base_type !44 !kernel_arg_type_qual !45 {
    #dbg_value(ptr addrspace(1) %0, !40, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !46)
    #dbg_value(i32 %1, !41, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !46)
  %3 = icmp sgt i32 %1, -1, !dbg !47
  tail call void @llvm.assume(i1 %3), !dbg !48
  %4 = zext nneg i32 %1 to i64, !dbg !49
  %5 = getelementptr inbounds [8 x float], ptr addrspace(2) @floats, i64 0, i64 %4, !dbg !49
  %6 = load float, ptr addrspace(2) %5, align 4, !dbg !49, !tbaa !50
  %7 = fmul float %6, 0x3FD3333340000000, !dbg !54
  store float %7, ptr addrspace(1) %0, align 4, !dbg !55, !tbaa !50
  %8 = getelementptr inbounds [5 x double], ptr addrspace(2) @doubles, i64 0, i64 %4, !dbg !56
  %9 = load double, ptr addrspace(2) %8, align 8, !dbg !56, !tbaa !57
  %10 = fptrunc double %9 to float, !dbg !56
  %11 = getelementptr inbounds i8, ptr addrspace(1) %0, i64 4, !dbg !59
  store float %10, ptr addrspace(1) %11, align 4, !dbg !60, !tbaa !50
  %12 = getelementptr inbounds [4 x half], ptr addrspace(2) @halves, i64 0, i64 %4, !dbg !61
  %13 = load half, ptr addrspace(2) %12, align 2, !dbg !61, !tbaa !62
  %14 = fpext half %13 to float, !dbg !61
  %15 = getelementptr inbounds i8, ptr addrspace(1) %0, i64 8, !dbg !64
  store float %14, ptr addrspace(1) %15, align 4, !dbg !65, !tbaa !50
  ret void, !dbg !66
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write)
declare void @llvm.assume(i1 noundef) #1

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @handles(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, target("spirv.Sampler") %1, target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1) %2, ptr addrspace(1) noundef align 4 %3, ptr addrspace(3) noundef align 4 %4) local_unnamed_addr #2 !dbg !67 !kernel_arg_addr_space !90 !kernel_arg_access_qual !91 !kernel_arg_type !92 !kernel_arg_base_type !92 !kernel_arg_type_qual !93 {
  %6 = alloca target("spirv.Event"), align 8
    #dbg_value(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, !79, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !94)
    #dbg_value(target("spirv.Sampler") %1, !80, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !94)
    #dbg_value(target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1) %2, !81, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !94)
    #dbg_value(ptr addrspace(1) %3, !82, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !94)
    #dbg_value(ptr addrspace(3) %4, !83, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !94)
  %7 = tail call spir_func target("spirv.Sampler") @__translate_sampler_initializer(i32 20) #6, !dbg !95
    #dbg_value(target("spirv.Sampler") %7, !84, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !94)
  call void @llvm.lifetime.start.p0(i64 8, ptr nonnull %6) #6, !dbg !96
  %8 = tail call spir_func target("spirv.Event") @_Z21async_work_group_copyPU3AS3fPU3AS1Kfm9ocl_event(ptr addrspace(3) noundef %4, ptr addrspace(1) noundef %3, i64 noundef 4, target("spirv.Event") zeroinitializer) #7, !dbg !97
    #dbg_value(target("spirv.Event") %8, !86, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !94)
  store target("spirv.Event") %8, ptr %6, align 8, !dbg !98, !tbaa !99
  %9 = addrspacecast ptr %6 to ptr addrspace(4), !dbg !101
  call spir_func void @_Z17wait_group_eventsiPU3AS49ocl_event(i32 noundef 1, ptr addrspace(4) noundef %9) #7, !dbg !102
  %10 = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, target("spirv.Sampler") %1, <2 x i32> noundef zeroinitializer) #8, !dbg !103
  %11 = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, target("spirv.Sampler") %7, <2 x i32> noundef <i32 1, i32 1>) #8, !dbg !104
  %12 = fadd <4 x float> %10, %11, !dbg !105
  call spir_func void @_Z12write_imagef20ocl_image2d_array_woDv4_iDv4_f(target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1) %2, <4 x i32> noundef zeroinitializer, <4 x float> noundef %12) #7, !dbg !106
  call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %6) #6, !dbg !107
  ret void, !dbg !107
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #3

declare dso_local spir_func target("spirv.Sampler") @__translate_sampler_initializer(i32) local_unnamed_addr

; Function Attrs: convergent nounwind
declare !dbg !108 dso_local spir_func target("spirv.Event") @_Z21async_work_group_copyPU3AS3fPU3AS1Kfm9ocl_event(ptr addrspace(3) noundef, ptr addrspace(1) noundef, i64 noundef, target("spirv.Event")) local_unnamed_addr #4

; Function Attrs: convergent nounwind
declare !dbg !114 dso_local spir_func void @_Z17wait_group_eventsiPU3AS49ocl_event(i32 noundef, ptr addrspace(4) noundef) local_unnamed_addr #4

; Function Attrs: convergent nounwind
declare !dbg !118 dso_local spir_func void @_Z12write_imagef20ocl_image2d_array_woDv4_iDv4_f(target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1), <4 x i32> noundef, <4 x float> noundef) local_unnamed_addr #4

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(read)
declare !dbg !122 dso_local spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), target("spirv.Sampler"), <2 x i32> noundef) local_unnamed_addr #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #3

attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: write, inaccessiblemem: write) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="false" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }
attributes #2 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="false" }
attributes #3 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #4 = { convergent nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #5 = { convergent mustprogress nofree nounwind willreturn memory(read) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #6 = { nounwind }
attributes #7 = { convergent nounwind }
attributes #8 = { convergent nounwind willreturn memory(read) }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!30, !31, !32, !33}
!opencl.ocl.version = !{!34}
!opencl.spir.version = !{!34}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression(DW_OP_constu, 2, DW_OP_swap, DW_OP_xderef))
!1 = distinct !DIGlobalVariable(name: "floats", scope: !2, file: !3, line: 5, type: !26, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !4, globals: !15, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "kernel.cl", directory: ".", checksumkind: CSK_MD5, checksum: "abdfa84e241ed7490a00e04fc11f5bfa")
!4 = !{!5, !11}
!5 = !DIDerivedType(tag: DW_TAG_typedef, name: "int4", file: !6, line: 189, baseType: !7)
!6 = !DIFile(filename: "/llvm-19/lib/clang/19/include/opencl-c-base.h", directory: "", checksumkind: CSK_MD5, checksum: "e6ba2e9ca1eaf45c753d86ea430e898c")
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !8, size: 128, flags: DIFlagVector, elements: !9)
!8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!9 = !{!10}
!10 = !DISubrange(count: 4)
!11 = !DIDerivedType(tag: DW_TAG_typedef, name: "int2", file: !6, line: 187, baseType: !12)
!12 = !DICompositeType(tag: DW_TAG_array_type, baseType: !8, size: 64, flags: DIFlagVector, elements: !13)
!13 = !{!14}
!14 = !DISubrange(count: 2)
!15 = !{!0, !16, !22}
!16 = !DIGlobalVariableExpression(var: !17, expr: !DIExpression(DW_OP_constu, 2, DW_OP_swap, DW_OP_xderef))
!17 = distinct !DIGlobalVariable(name: "doubles", scope: !2, file: !3, line: 6, type: !18, isLocal: false, isDefinition: true)
!18 = !DICompositeType(tag: DW_TAG_array_type, baseType: !19, size: 320, elements: !20)
!19 = !DIBasicType(name: "double", size: 64, encoding: DW_ATE_float)
!20 = !{!21}
!21 = !DISubrange(count: 5)
!22 = !DIGlobalVariableExpression(var: !23, expr: !DIExpression(DW_OP_constu, 2, DW_OP_swap, DW_OP_xderef))
!23 = distinct !DIGlobalVariable(name: "halves", scope: !2, file: !3, line: 7, type: !24, isLocal: false, isDefinition: true)
!24 = !DICompositeType(tag: DW_TAG_array_type, baseType: !25, size: 64, elements: !9)
!25 = !DIBasicType(name: "half", size: 16, encoding: DW_ATE_float)
!26 = !DICompositeType(tag: DW_TAG_array_type, baseType: !27, size: 256, elements: !28)
!27 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!28 = !{!29}
!29 = !DISubrange(count: 8)
!30 = !{i32 7, !"Dwarf Version", i32 5}
!31 = !{i32 2, !"Debug Info Version", i32 3}
!32 = !{i32 1, !"wchar_size", i32 4}
!33 = !{i32 7, !"frame-pointer", i32 2}
!34 = !{i32 2, i32 0}
!35 = distinct !DISubprogram(name: "numbers", scope: !3, file: !3, line: 9, type: !36, scopeLine: 9, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !39)
!36 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: !37)
!37 = !{null, !38, !8}
!38 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !27, size: 64, dwarfAddressSpace: 1)
!39 = !{!40, !41}
!40 = !DILocalVariable(name: "out", arg: 1, scope: !35, file: !3, line: 9, type: !38)
!41 = !DILocalVariable(name: "i", arg: 2, scope: !35, file: !3, line: 9, type: !8)
!42 = !{i32 1, i32 0}
!43 = !{!"none", !"none"}
!44 = !{!"float*", !"int"}
!45 = !{!"", !""}
!46 = !DILocation(line: 0, scope: !35)
!47 = !DILocation(line: 10, column: 22, scope: !35)
!48 = !DILocation(line: 10, column: 3, scope: !35)
!49 = !DILocation(line: 11, column: 12, scope: !35)
!50 = !{!51, !51, i64 0}
!51 = !{!"float", !52, i64 0}
!52 = !{!"omnipotent char", !53, i64 0}
!53 = !{!"Simple C/C++ TBAA"}
!54 = !DILocation(line: 11, column: 22, scope: !35)
!55 = !DILocation(line: 11, column: 10, scope: !35)
!56 = !DILocation(line: 12, column: 12, scope: !35)
!57 = !{!58, !58, i64 0}
!58 = !{!"double", !52, i64 0}
!59 = !DILocation(line: 12, column: 3, scope: !35)
!60 = !DILocation(line: 12, column: 10, scope: !35)
!61 = !DILocation(line: 13, column: 12, scope: !35)
!62 = !{!63, !63, i64 0}
!63 = !{!"half", !52, i64 0}
!64 = !DILocation(line: 13, column: 3, scope: !35)
!65 = !DILocation(line: 13, column: 10, scope: !35)
!66 = !DILocation(line: 14, column: 1, scope: !35)
!67 = distinct !DISubprogram(name: "handles", scope: !3, file: !3, line: 16, type: !68, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !78)
!68 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: !69)
!69 = !{null, !70, !72, !75, !38, !77}
!70 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !71, size: 64)
!71 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_image2d_ro_t", file: !3, flags: DIFlagFwdDecl)
!72 = !DIDerivedType(tag: DW_TAG_typedef, name: "sampler_t", file: !3, baseType: !73)
!73 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !74, size: 64)
!74 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_sampler_t", file: !3, flags: DIFlagFwdDecl)
!75 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !76, size: 64)
!76 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_image2d_array_wo_t", file: !3, flags: DIFlagFwdDecl)
!77 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !27, size: 64, dwarfAddressSpace: 3)
!78 = !{!79, !80, !81, !82, !83, !84, !86}
!79 = !DILocalVariable(name: "image", arg: 1, scope: !67, file: !3, line: 16, type: !70)
!80 = !DILocalVariable(name: "sampler", arg: 2, scope: !67, file: !3, line: 16, type: !72)
!81 = !DILocalVariable(name: "layers", arg: 3, scope: !67, file: !3, line: 16, type: !75)
!82 = !DILocalVariable(name: "out", arg: 4, scope: !67, file: !3, line: 17, type: !38)
!83 = !DILocalVariable(name: "tile", arg: 5, scope: !67, file: !3, line: 17, type: !77)
!84 = !DILocalVariable(name: "nearest", scope: !67, file: !3, line: 18, type: !85)
!85 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !72)
!86 = !DILocalVariable(name: "copied", scope: !67, file: !3, line: 19, type: !87)
!87 = !DIDerivedType(tag: DW_TAG_typedef, name: "event_t", file: !3, baseType: !88)
!88 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !89, size: 64)
!89 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_event_t", file: !3, flags: DIFlagFwdDecl)
!90 = !{i32 1, i32 0, i32 1, i32 1, i32 3}
!91 = !{!"read_only", !"none", !"write_only", !"none", !"none"}
!92 = !{!"image2d_t", !"sampler_t", !"image2d_array_t", !"float*", !"float*"}
!93 = !{!"", !"", !"", !"", !""}
!94 = !DILocation(line: 0, scope: !67)
!95 = !DILocation(line: 18, column: 29, scope: !67)
!96 = !DILocation(line: 19, column: 3, scope: !67)
!97 = !DILocation(line: 19, column: 20, scope: !67)
!98 = !DILocation(line: 19, column: 11, scope: !67)
!99 = !{!100, !100, i64 0}
!100 = !{!"event_t", !52, i64 0}
!101 = !DILocation(line: 20, column: 24, scope: !67)
!102 = !DILocation(line: 20, column: 3, scope: !67)
!103 = !DILocation(line: 21, column: 35, scope: !67)
!104 = !DILocation(line: 21, column: 76, scope: !67)
!105 = !DILocation(line: 21, column: 74, scope: !67)
!106 = !DILocation(line: 21, column: 3, scope: !67)
!107 = !DILocation(line: 22, column: 1, scope: !67)
!108 = !DISubprogram(name: "async_work_group_copy", linkageName: "_Z21async_work_group_copyPU3AS3fPU3AS1Kfm9ocl_event", scope: !3, file: !3, line: 19, type: !109, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!109 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !110)
!110 = !{!88, !77, !111, !113, !88}
!111 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !112, size: 64, dwarfAddressSpace: 1)
!112 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !27)
!113 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!114 = !DISubprogram(name: "wait_group_events", linkageName: "_Z17wait_group_eventsiPU3AS49ocl_event", scope: !3, file: !3, line: 20, type: !115, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!115 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !116)
!116 = !{null, !8, !117}
!117 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !88, size: 64, dwarfAddressSpace: 4)
!118 = !DISubprogram(name: "write_imagef", linkageName: "_Z12write_imagef20ocl_image2d_array_woDv4_iDv4_f", scope: !3, file: !3, line: 21, type: !119, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!119 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !120)
!120 = !{null, !75, !7, !121}
!121 = !DICompositeType(tag: DW_TAG_array_type, baseType: !27, size: 128, flags: DIFlagVector, elements: !9)
!122 = !DISubprogram(name: "read_imagef", linkageName: "_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i", scope: !3, file: !3, line: 21, type: !123, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!123 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !124)
!124 = !{!121, !70, !73, !12}
