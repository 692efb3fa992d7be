; ModuleID = 'kernel.cl'
source_filename = "kernel.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64"

%opencl.image2d_ro_t = type opaque
%opencl.sampler_t = type opaque
%opencl.image2d_array_wo_t = type opaque
%opencl.event_t = type opaque

@floats = dso_local local_unnamed_addr addrspace(2) constant [8 x float] [float 0x3FF69FBE80000000, float 0x3736500000000000, float -0.000000e+00, float 0x7FF0000000000000, float 0xFFF0000000000000, float 0x7FF8000000000000, float 0x47EFFFFFE0000000, float 0x3FB99999A0000000], align 4, !dbg !0
@doubles = dso_local local_unnamed_addr addrspace(2) constant [5 x double] [double 1.414000e+00, double 9.999880e-321, double 0x7FF0000000000005, double 0xFFF8000000000007, double 0x7FEFFFFFFFFFFFFF], align 8, !dbg !16
@halves = dso_local local_unnamed_addr addrspace(2) constant [4 x half] [half 0xH3DA8, half 0xH0002, half 0xH7BFF, half 0xH2E66], align 2, !dbg !22

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn
define dso_local spir_kernel void @numbers(float addrspace(1)* nocapture noundef writeonly align 4 %0, i32 noundef %1) local_unnamed_addr #0 !dbg !35 !kernel_arg_addr_space !42 !kernel_arg_access_qual !43 !kernel_arg_type !44 !kernel_arg_base_type !44 !kernel_arg_type_qual !45 {
  call void @llvm.dbg.value(metadata float addrspace(1)* %0, metadata !40, metadata !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef)), !dbg !46
  call void @llvm.dbg.value(metadata i32 %1, metadata !41, metadata !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef)), !dbg !46
  %3 = icmp sgt i32 %1, -1, !dbg !47
  tail call void @llvm.assume(i1 %3), !dbg !48
  %4 = zext i32 %1 to i64
  %5 = getelementptr inbounds [8 x float], [8 x float] addrspace(2)* @floats, i64 0, i64 %4, !dbg !49
  %6 = load float, float addrspace(2)* %5, align 4, !dbg !49, !tbaa !50
  %7 = fmul float %6, 0x3FD3333340000000, !dbg !54
  store float %7, float addrspace(1)* %0, align 4, !dbg !55, !tbaa !50
  %8 = getelementptr inbounds [5 x double], [5 x double] addrspace(2)* @doubles, i64 0, i64 %4, !dbg !56
  %9 = load double, double addrspace(2)* %8, align 8, !dbg !56, !tbaa !57
  %10 = fptrunc double %9 to float, !dbg !56
  %11 = getelementptr inbounds float, float addrspace(1)* %0, i64 1, !dbg !59
  store float %10, float addrspace(1)* %11, align 4, !dbg !60, !tbaa !50
  %12 = getelementptr inbounds [4 x half], [4 x half] addrspace(2)* @halves, i64 0, i64 %4, !dbg !61
  %13 = load half, half addrspace(2)* %12, align 2, !dbg !61, !tbaa !62
  %14 = fpext half %13 to float, !dbg !61
  %15 = getelementptr inbounds float, float addrspace(1)* %0, i64 2, !dbg !64
  store float %14, float addrspace(1)* %15, align 4, !dbg !65, !tbaa !50
  ret void, !dbg !66
}

; Function Attrs: inaccessiblememonly mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.assume(i1 noundef) #1

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @handles(%opencl.image2d_ro_t addrspace(1)* %0, %opencl.sampler_t addrspace(2)* %1, %opencl.image2d_array_wo_t addrspace(1)* %2, float addrspace(1)* noundef align 4 %3, float addrspace(3)* noundef align 4 %4) local_unnamed_addr #2 !dbg !67 !kernel_arg_addr_space !91 !kernel_arg_access_qual !92 !kernel_arg_type !93 !kernel_arg_base_type !93 !kernel_arg_type_qual !94 {
  %6 = alloca %opencl.event_t*, align 8
  call void @llvm.dbg.value(metadata %opencl.image2d_ro_t addrspace(1)* %0, metadata !80, metadata !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef)), !dbg !95
  call void @llvm.dbg.value(metadata %opencl.sampler_t addrspace(2)* %1, metadata !81, metadata !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef)), !dbg !95
  call void @llvm.dbg.value(metadata %opencl.image2d_array_wo_t addrspace(1)* %2, metadata !82, metadata !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef)), !dbg !95
  call void @llvm.dbg.value(metadata float addrspace(1)* %3, metadata !83, metadata !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef)), !dbg !95
  call void @llvm.dbg.value(metadata float addrspace(3)* %4, metadata !84, metadata !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef)), !dbg !95
  %7 = tail call spir_func %opencl.sampler_t addrspace(2)* @__translate_sampler_initializer(i32 20) #7, !dbg !96
  call void @llvm.dbg.value(metadata %opencl.sampler_t addrspace(2)* %7, metadata !85, metadata !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef)), !dbg !95
  %8 = bitcast %opencl.event_t** %6 to i8*, !dbg !97
  call void @llvm.lifetime.start.p0i8(i64 8, i8* nonnull %8) #7, !dbg !97
  %9 = tail call spir_func %opencl.event_t* @_Z21async_work_group_copyPU3AS3fPU3AS1Kfm9ocl_event(float addrspace(3)* noundef %4, float addrspace(1)* noundef %3, i64 noundef 4, %opencl.event_t* null) #8, !dbg !98
  call void @llvm.dbg.value(metadata %opencl.event_t* %9, metadata !87, metadata !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef)), !dbg !95
  store %opencl.event_t* %9, %opencl.event_t** %6, align 8, !dbg !99, !tbaa !100
  %10 = addrspacecast %opencl.event_t** %6 to %opencl.event_t* addrspace(4)*, !dbg !102
  call spir_func void @_Z17wait_group_eventsiPU3AS49ocl_event(i32 noundef 1, %opencl.event_t* addrspace(4)* noundef %10) #8, !dbg !103
  %11 = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(%opencl.image2d_ro_t addrspace(1)* %0, %opencl.sampler_t addrspace(2)* %1, <2 x i32> noundef zeroinitializer) #9, !dbg !104
  %12 = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(%opencl.image2d_ro_t addrspace(1)* %0, %opencl.sampler_t addrspace(2)* %7, <2 x i32> noundef <i32 1, i32 1>) #9, !dbg !105
  %13 = fadd <4 x float> %11, %12, !dbg !106
  call spir_func void @_Z12write_imagef20ocl_image2d_array_woDv4_iDv4_f(%opencl.image2d_array_wo_t addrspace(1)* %2, <4 x i32> noundef zeroinitializer, <4 x float> noundef %13) #8, !dbg !107
  call void @llvm.lifetime.end.p0i8(i64 8, i8* nonnull %8) #7, !dbg !108
  ret void, !dbg !108
}

; Function Attrs: argmemonly mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #3

declare dso_local spir_func %opencl.sampler_t addrspace(2)* @__translate_sampler_initializer(i32) local_unnamed_addr

; Function Attrs: convergent
declare !dbg !109 dso_local spir_func %opencl.event_t* @_Z21async_work_group_copyPU3AS3fPU3AS1Kfm9ocl_event(float addrspace(3)* noundef, float addrspace(1)* noundef, i64 noundef, %opencl.event_t*) local_unnamed_addr #4

; Function Attrs: convergent
declare !dbg !116 dso_local spir_func void @_Z17wait_group_eventsiPU3AS49ocl_event(i32 noundef, %opencl.event_t* addrspace(4)* noundef) local_unnamed_addr #4

; Function Attrs: convergent
declare !dbg !120 dso_local spir_func void @_Z12write_imagef20ocl_image2d_array_woDv4_iDv4_f(%opencl.image2d_array_wo_t addrspace(1)*, <4 x i32> noundef, <4 x float> noundef) local_unnamed_addr #4

; Function Attrs: convergent mustprogress nofree nounwind readonly willreturn
declare !dbg !124 dso_local spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(%opencl.image2d_ro_t addrspace(1)*, %opencl.sampler_t addrspace(2)*, <2 x i32> noundef) local_unnamed_addr #5

; Function Attrs: argmemonly mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #3

; Function Attrs: nocallback nofree nosync nounwind readnone speculatable willreturn
declare void @llvm.dbg.value(metadata, metadata, metadata) #6

attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="false" }
attributes #1 = { inaccessiblememonly mustprogress nocallback nofree nosync nounwind willreturn }
attributes #2 = { convergent norecurse nounwind "frame-pointer"="all" "min-legal-vector-width"="128" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="false" }
attributes #3 = { argmemonly mustprogress nocallback nofree nosync nounwind willreturn }
attributes #4 = { convergent "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #5 = { convergent mustprogress nofree nounwind readonly willreturn "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #6 = { nocallback nofree nosync nounwind readnone speculatable willreturn }
attributes #7 = { nounwind }
attributes #8 = { convergent nounwind }
attributes #9 = { convergent nounwind readonly willreturn }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!30, !31, !32, !33}
!opencl.ocl.version = !{!34}
!opencl.spir.version = !{!34}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression(DW_OP_constu, 2, DW_OP_swap, DW_OP_xderef))
!1 = distinct !DIGlobalVariable(name: "floats", scope: !2, file: !3, line: 5, type: !26, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !4, globals: !15, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "kernel.cl", directory: ".", checksumkind: CSK_MD5, checksum: "abdfa84e241ed7490a00e04fc11f5bfa")
!4 = !{!5, !11}
!5 = !DIDerivedType(tag: DW_TAG_typedef, name: "int4", file: !6, line: 165, baseType: !7)
!6 = !DIFile(filename: "/llvm-15/lib/clang/15.0.6/include/opencl-c-base.h", directory: "", checksumkind: CSK_MD5, checksum: "aaeb1e16a78b41afe42f126f38dba995")
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !8, size: 128, flags: DIFlagVector, elements: !9)
!8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!9 = !{!10}
!10 = !DISubrange(count: 4)
!11 = !DIDerivedType(tag: DW_TAG_typedef, name: "int2", file: !6, line: 163, baseType: !12)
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
!67 = distinct !DISubprogram(name: "handles", scope: !3, file: !3, line: 16, type: !68, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !79)
!68 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: !69)
!69 = !{null, !70, !72, !76, !38, !78}
!70 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !71, size: 64)
!71 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_image2d_ro_t", file: !3, flags: DIFlagFwdDecl)
!72 = !DIDerivedType(tag: DW_TAG_typedef, name: "sampler_t", file: !73, baseType: !74)
!73 = !DIFile(filename: "kernel.cl", directory: ".")
!74 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !75, size: 64)
!75 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_sampler_t", file: !3, flags: DIFlagFwdDecl)
!76 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !77, size: 64)
!77 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_image2d_array_wo_t", file: !3, flags: DIFlagFwdDecl)
!78 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !27, size: 64, dwarfAddressSpace: 3)
!79 = !{!80, !81, !82, !83, !84, !85, !87}
!80 = !DILocalVariable(name: "image", arg: 1, scope: !67, file: !3, line: 16, type: !70)
!81 = !DILocalVariable(name: "sampler", arg: 2, scope: !67, file: !3, line: 16, type: !72)
!82 = !DILocalVariable(name: "layers", arg: 3, scope: !67, file: !3, line: 16, type: !76)
!83 = !DILocalVariable(name: "out", arg: 4, scope: !67, file: !3, line: 17, type: !38)
!84 = !DILocalVariable(name: "tile", arg: 5, scope: !67, file: !3, line: 17, type: !78)
!85 = !DILocalVariable(name: "nearest", scope: !67, file: !3, line: 18, type: !86)
!86 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !72)
!87 = !DILocalVariable(name: "copied", scope: !67, file: !3, line: 19, type: !88)
!88 = !DIDerivedType(tag: DW_TAG_typedef, name: "event_t", file: !73, baseType: !89)
!89 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !90, size: 64)
!90 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_event_t", file: !3, flags: DIFlagFwdDecl)
!91 = !{i32 1, i32 0, i32 1, i32 1, i32 3}
!92 = !{!"read_only", !"none", !"write_only", !"none", !"none"}
!93 = !{!"image2d_t", !"sampler_t", !"image2d_array_t", !"float*", !"float*"}
!94 = !{!"", !"", !"", !"", !""}
!95 = !DILocation(line: 0, scope: !67)
!96 = !DILocation(line: 18, column: 29, scope: !67)
!97 = !DILocation(line: 19, column: 3, scope: !67)
!98 = !DILocation(line: 19, column: 20, scope: !67)
!99 = !DILocation(line: 19, column: 11, scope: !67)
!100 = !{!101, !101, i64 0}
!101 = !{!"event_t", !52, i64 0}
!102 = !DILocation(line: 20, column: 24, scope: !67)
!103 = !DILocation(line: 20, column: 3, scope: !67)
!104 = !DILocation(line: 21, column: 35, scope: !67)
!105 = !DILocation(line: 21, column: 76, scope: !67)
!106 = !DILocation(line: 21, column: 74, scope: !67)
!107 = !DILocation(line: 21, column: 3, scope: !67)
!108 = !DILocation(line: 22, column: 1, scope: !67)
!109 = !DISubprogram(name: "async_work_group_copy", linkageName: "_Z21async_work_group_copyPU3AS3fPU3AS1Kfm9ocl_event", scope: !3, file: !3, line: 19, type: !110, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !115)
!110 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !111)
!111 = !{!89, !78, !112, !114, !89}
!112 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !113, size: 64, dwarfAddressSpace: 1)
!113 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !27)
!114 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!115 = !{}
!116 = !DISubprogram(name: "wait_group_events", linkageName: "_Z17wait_group_eventsiPU3AS49ocl_event", scope: !3, file: !3, line: 20, type: !117, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !115)
!117 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !118)
!118 = !{null, !8, !119}
!119 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !89, size: 64, dwarfAddressSpace: 4)
!120 = !DISubprogram(name: "write_imagef", linkageName: "_Z12write_imagef20ocl_image2d_array_woDv4_iDv4_f", scope: !3, file: !3, line: 21, type: !121, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !115)
!121 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !122)
!122 = !{null, !76, !7, !123}
!123 = !DICompositeType(tag: DW_TAG_array_type, baseType: !27, size: 128, flags: DIFlagVector, elements: !9)
!124 = !DISubprogram(name: "read_imagef", linkageName: "_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i", scope: !3, file: !3, line: 21, type: !125, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !115)
!125 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !126)
!126 = !{!123, !70, !74, !12}
