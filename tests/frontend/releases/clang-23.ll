; ModuleID = 'kernel.cl'
source_filename = "kernel.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

@floats = dso_local local_unnamed_addr addrspace(2) constant [8 x float] [float 1.414000e+00, float 1.000530e-42, float -0.000000e+00, float +inf, float -inf, float +qnan, float f0x7F7FFFFF, float 1.000000e-01], align 4, !dbg !0
@doubles = dso_local local_unnamed_addr addrspace(2) constant [5 x double] [double 1.414000e+00, double 9.999880e-321, double +snan(0x5), double -nan(0x7), double f0x7FEFFFFFFFFFFFFF], align 8, !dbg !16
@halves = dso_local local_unnamed_addr addrspace(2) constant [4 x half] [half 1.414060e+00, half 1.192090e-07, half 6.550400e+04, half 9.997550e-02], align 2, !dbg !22

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn denormal_fpenv(preservesign) memory(argmem: write, inaccessiblemem: write)
define dso_local spir_kernel void @numbers(ptr addrspace(1) nofree noundef writeonly align 4 captures(none) initializes((0, 12)) %0, i32 noundef %1) local_unnamed_addr #0 !dbg !39 !kernel_arg_addr_space !46 !kernel_arg_access_qual !47 !kernel_arg_type !48 !kernel_arg_base_type !48 !kernel_arg_type_qual !49 {
    #dbg_value(ptr addrspace(1) %0, !44, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !50)
    #dbg_value(i32 %1, !45, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !50)
    #dbg_value(ptr addrspace(1) %0, !51, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !55)
    #dbg_value(i32 %1, !54, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !55)
  %3 = icmp sgt i32 %1, -1, !dbg !57
  tail call void @llvm.assume(i1 %3), !dbg !58
  %4 = zext nneg i32 %1 to i64, !dbg !59
  %5 = getelementptr inbounds nuw [4 x i8], ptr addrspace(2) @floats, i64 %4, !dbg !59
  %6 = load float, ptr addrspace(2) %5, align 4, !dbg !59, !tbaa !60
  %7 = fmul float %6, 3.000000e-01, !dbg !62
  store float %7, ptr addrspace(1) %0, align 4, !dbg !63, !tbaa !60
  %8 = getelementptr inbounds nuw [8 x i8], ptr addrspace(2) @doubles, i64 %4, !dbg !64
  %9 = load double, ptr addrspace(2) %8, align 8, !dbg !64, !tbaa !65
  %10 = fptrunc double %9 to float, !dbg !64
  %11 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 4, !dbg !67
  store float %10, ptr addrspace(1) %11, align 4, !dbg !68, !tbaa !60
  %12 = getelementptr inbounds nuw [2 x i8], ptr addrspace(2) @halves, i64 %4, !dbg !69
  %13 = load half, ptr addrspace(2) %12, align 2, !dbg !69, !tbaa !70
  %14 = fpext half %13 to float, !dbg !69
  %15 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 8, !dbg !72
  store float %14, ptr addrspace(1) %15, align 4, !dbg !73, !tbaa !60
  ret void, !dbg !74
}

; Function Attrs: alwaysinline mustprogress nofree norecurse nosync nounwind willreturn denormal_fpenv(preservesign) memory(argmem: write, inaccessiblemem: write)
define dso_local spir_func void @__clang_ocl_kern_imp_numbers(ptr addrspace(1) nofree noundef writeonly align 4 captures(none) initializes((0, 12)) %0, i32 noundef %1) local_unnamed_addr #1 !dbg !52 !kernel_arg_addr_space !46 !kernel_arg_access_qual !47 !kernel_arg_type !48 !kernel_arg_base_type !48 !kernel_arg_type_qual !49 {
    #dbg_value(ptr addrspace(1) %0, !51, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !75)
    #dbg_value(i32 %1, !54, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !75)
  %3 = icmp sgt i32 %1, -1, !dbg !76
  tail call void @llvm.assume(i1 %3), !dbg !77
  %4 = zext nneg i32 %1 to i64, !dbg !78
  %5 = getelementptr inbounds nuw [4 x i8], ptr addrspace(2) @floats, i64 %4, !dbg !78
  %6 = load float, ptr addrspace(2) %5, align 4, !dbg !78, !tbaa !60
  %7 = fmul float %6, 3.000000e-01, !dbg !79
  store float %7, ptr addrspace(1) %0, align 4, !dbg !80, !tbaa !60
  %8 = getelementptr inbounds nuw [8 x i8], ptr addrspace(2) @doubles, i64 %4, !dbg !81
  %9 = load double, ptr addrspace(2) %8, align 8, !dbg !81, !tbaa !65
  %10 = fptrunc double %9 to float, !dbg !81
  %11 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 4, !dbg !82
  store float %10, ptr addrspace(1) %11, align 4, !dbg !83, !tbaa !60
  %12 = getelementptr inbounds nuw [2 x i8], ptr addrspace(2) @halves, i64 %4, !dbg !84
  %13 = load half, ptr addrspace(2) %12, align 2, !dbg !84, !tbaa !70
  %14 = fpext half %13 to float, !dbg !84
  %15 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 8, !dbg !85
  store float %14, ptr addrspace(1) %15, align 4, !dbg !86, !tbaa !60
  ret void, !dbg !87
}

; Function Attrs: convergent norecurse nounwind denormal_fpenv(preservesign)
define dso_local spir_kernel void @handles(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, target("spirv.Sampler") %1, target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1) %2, ptr addrspace(1) noundef align 4 %3, ptr addrspace(3) noundef align 4 %4) local_unnamed_addr #2 !dbg !88 !kernel_arg_addr_space !105 !kernel_arg_access_qual !106 !kernel_arg_type !107 !kernel_arg_base_type !107 !kernel_arg_type_qual !108 {
  %6 = alloca target("spirv.Event"), align 8
    #dbg_value(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, !100, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !109)
    #dbg_value(target("spirv.Sampler") %1, !101, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !109)
    #dbg_value(target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1) %2, !102, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !109)
    #dbg_value(ptr addrspace(1) %3, !103, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !109)
    #dbg_value(ptr addrspace(3) %4, !104, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !109)
    #dbg_value(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, !110, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !123)
    #dbg_value(target("spirv.Sampler") %1, !113, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !123)
    #dbg_value(target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1) %2, !114, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !123)
    #dbg_value(ptr addrspace(1) %3, !115, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !123)
    #dbg_value(ptr addrspace(3) %4, !116, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !123)
  %7 = tail call spir_func target("spirv.Sampler") @__translate_sampler_initializer(i32 20) #8, !dbg !125
    #dbg_value(target("spirv.Sampler") %7, !117, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !123)
  call void @llvm.lifetime.start.p0(ptr nonnull %6) #8, !dbg !126
  %8 = tail call spir_func target("spirv.Event") @_Z21async_work_group_copyPU3AS3fPU3AS1Kfm9ocl_event(ptr addrspace(3) noundef align 4 %4, ptr addrspace(1) noundef align 4 %3, i64 noundef 4, target("spirv.Event") zeroinitializer) #9, !dbg !127
    #dbg_value(target("spirv.Event") %8, !119, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !123)
  store target("spirv.Event") %8, ptr %6, align 8, !dbg !128, !tbaa !129
  %9 = addrspacecast ptr %6 to ptr addrspace(4), !dbg !131
  call spir_func void @_Z17wait_group_eventsiPU3AS49ocl_event(i32 noundef 1, ptr addrspace(4) noundef %9) #9, !dbg !132
  %10 = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, target("spirv.Sampler") %1, <2 x i32> noundef zeroinitializer) #10, !dbg !133
  %11 = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, target("spirv.Sampler") %7, <2 x i32> noundef splat (i32 1)) #10, !dbg !134
  %12 = fadd <4 x float> %10, %11, !dbg !135
  call spir_func void @_Z12write_imagef20ocl_image2d_array_woDv4_iDv4_f(target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1) %2, <4 x i32> noundef zeroinitializer, <4 x float> noundef %12) #9, !dbg !136
  call void @llvm.lifetime.end.p0(ptr nonnull %6) #8, !dbg !137
  ret void, !dbg !138
}

; Function Attrs: alwaysinline convergent norecurse nounwind denormal_fpenv(preservesign)
define dso_local spir_func void @__clang_ocl_kern_imp_handles(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, target("spirv.Sampler") %1, target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1) %2, ptr addrspace(1) noundef align 4 %3, ptr addrspace(3) noundef align 4 %4) local_unnamed_addr #3 !dbg !111 !kernel_arg_addr_space !105 !kernel_arg_access_qual !106 !kernel_arg_type !107 !kernel_arg_base_type !107 !kernel_arg_type_qual !108 {
  %6 = alloca target("spirv.Event"), align 8
    #dbg_value(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, !110, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !139)
    #dbg_value(target("spirv.Sampler") %1, !113, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !139)
    #dbg_value(target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1) %2, !114, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !139)
    #dbg_value(ptr addrspace(1) %3, !115, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !139)
    #dbg_value(ptr addrspace(3) %4, !116, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !139)
  %7 = tail call spir_func target("spirv.Sampler") @__translate_sampler_initializer(i32 20) #8, !dbg !140
    #dbg_value(target("spirv.Sampler") %7, !117, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !139)
  call void @llvm.lifetime.start.p0(ptr nonnull %6) #8, !dbg !141
  %8 = tail call spir_func target("spirv.Event") @_Z21async_work_group_copyPU3AS3fPU3AS1Kfm9ocl_event(ptr addrspace(3) noundef %4, ptr addrspace(1) noundef %3, i64 noundef 4, target("spirv.Event") zeroinitializer) #9, !dbg !142
    #dbg_value(target("spirv.Event") %8, !119, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !139)
  store target("spirv.Event") %8, ptr %6, align 8, !dbg !143, !tbaa !129
  %9 = addrspacecast ptr %6 to ptr addrspace(4), !dbg !144
  call spir_func void @_Z17wait_group_eventsiPU3AS49ocl_event(i32 noundef 1, ptr addrspace(4) noundef %9) #9, !dbg !145
  %10 = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, target("spirv.Sampler") %1, <2 x i32> noundef zeroinitializer) #10, !dbg !146
  %11 = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %0, target("spirv.Sampler") %7, <2 x i32> noundef splat (i32 1)) #10, !dbg !147
  %12 = fadd <4 x float> %10, %11, !dbg !148
  call spir_func void @_Z12write_imagef20ocl_image2d_array_woDv4_iDv4_f(target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1) %2, <4 x i32> noundef zeroinitializer, <4 x float> noundef %12) #9, !dbg !149
  call void @llvm.lifetime.end.p0(ptr nonnull %6) #8, !dbg !150
  ret void, !dbg !150
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write)
declare void @llvm.assume(i1 noundef) #4

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #5

declare dso_local spir_func target("spirv.Sampler") @__translate_sampler_initializer(i32) local_unnamed_addr

; Function Attrs: convergent nounwind denormal_fpenv(preservesign)
declare !dbg !151 dso_local spir_func target("spirv.Event") @_Z21async_work_group_copyPU3AS3fPU3AS1Kfm9ocl_event(ptr addrspace(3) noundef, ptr addrspace(1) noundef, i64 noundef, target("spirv.Event")) local_unnamed_addr #6

; Function Attrs: convergent nounwind denormal_fpenv(preservesign)
declare !dbg !157 dso_local spir_func void @_Z17wait_group_eventsiPU3AS49ocl_event(i32 noundef, ptr addrspace(4) noundef) local_unnamed_addr #6

; Function Attrs: convergent nounwind denormal_fpenv(preservesign)
declare !dbg !161 dso_local spir_func void @_Z12write_imagef20ocl_image2d_array_woDv4_iDv4_f(target("spirv.Image", void, 1, 0, 1, 0, 0, 0, 1), <4 x i32> noundef, <4 x float> noundef) local_unnamed_addr #6

; Function Attrs: convergent mustprogress nofree nounwind willreturn denormal_fpenv(preservesign) memory(read)
declare !dbg !165 dso_local spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), target("spirv.Sampler"), <2 x i32> noundef) local_unnamed_addr #7

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #5

attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn denormal_fpenv(preservesign) memory(argmem: write, inaccessiblemem: write) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #1 = { alwaysinline mustprogress nofree norecurse nosync nounwind willreturn denormal_fpenv(preservesign) memory(argmem: write, inaccessiblemem: write) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #2 = { convergent norecurse nounwind denormal_fpenv(preservesign) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #3 = { alwaysinline convergent norecurse nounwind denormal_fpenv(preservesign) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #4 = { mustprogress nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }
attributes #5 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #6 = { convergent nounwind denormal_fpenv(preservesign) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #7 = { convergent mustprogress nofree nounwind willreturn denormal_fpenv(preservesign) memory(read) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #8 = { nounwind }
attributes #9 = { convergent nounwind }
attributes #10 = { convergent nounwind willreturn memory(read) }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!30, !31, !32}
!opencl.ocl.version = !{!33}
!opencl.spir.version = !{!33}
!llvm.errno.tbaa = !{!34}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression(DW_OP_constu, 2, DW_OP_swap, DW_OP_xderef))
!1 = distinct !DIGlobalVariable(name: "floats", scope: !2, file: !3, line: 5, type: !26, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !4, globals: !15, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "kernel.cl", directory: ".", checksumkind: CSK_MD5, checksum: "05febc003218b0cfb4812b8f5ff17df4")
!4 = !{!5, !11}
!5 = !DIDerivedType(tag: DW_TAG_typedef, name: "int4", file: !6, line: 105, baseType: !7)
!6 = !DIFile(filename: "/clang/23/include/opencl-c-base.h", directory: "", checksumkind: CSK_MD5, checksum: "0db61fbae367226d53a2c55afcdab91e")
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !8, size: 128, flags: DIFlagVector, elements: !9)
!8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!9 = !{!10}
!10 = !DISubrange(count: 4)
!11 = !DIDerivedType(tag: DW_TAG_typedef, name: "int2", file: !6, line: 103, baseType: !12)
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
!32 = !{i32 7, !"frame-pointer", i32 2}
!33 = !{i32 2, i32 0}
!34 = !{!35, !36, i64 0}
!35 = !{!"__libc_errno", !36, i64 0}
!36 = !{!"int", !37, i64 0}
!37 = !{!"omnipotent char", !38, i64 0}
!38 = !{!"Simple C/C++ TBAA"}
!39 = distinct !DISubprogram(name: "numbers", scope: !3, file: !3, line: 9, type: !40, scopeLine: 9, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !43)
!40 = !DISubroutineType(cc: DW_CC_LLVM_DeviceKernel, types: !41)
!41 = !{null, !42, !8}
!42 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !27, size: 64, dwarfAddressSpace: 1)
!43 = !{!44, !45}
!44 = !DILocalVariable(name: "out", arg: 1, scope: !39, file: !3, line: 9, type: !42)
!45 = !DILocalVariable(name: "i", arg: 2, scope: !39, file: !3, line: 9, type: !8)
!46 = !{i32 1, i32 0}
!47 = !{!"none", !"none"}
!48 = !{!"float*", !"int"}
!49 = !{!"", !""}
!50 = !DILocation(line: 0, scope: !39)
!51 = !DILocalVariable(name: "out", arg: 1, scope: !52, file: !3, line: 9, type: !42)
!52 = distinct !DISubprogram(name: "numbers", linkageName: "__clang_ocl_kern_imp_numbers", scope: !3, file: !3, line: 9, type: !40, scopeLine: 9, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !53)
!53 = !{!51, !54}
!54 = !DILocalVariable(name: "i", arg: 2, scope: !52, file: !3, line: 9, type: !8)
!55 = !DILocation(line: 0, scope: !52, inlinedAt: !56)
!56 = distinct !DILocation(line: 9, column: 47, scope: !39)
!57 = !DILocation(line: 10, column: 22, scope: !52, inlinedAt: !56)
!58 = !DILocation(line: 10, column: 3, scope: !52, inlinedAt: !56)
!59 = !DILocation(line: 11, column: 12, scope: !52, inlinedAt: !56)
!60 = !{!61, !61, i64 0}
!61 = !{!"float", !37, i64 0}
!62 = !DILocation(line: 11, column: 22, scope: !52, inlinedAt: !56)
!63 = !DILocation(line: 11, column: 10, scope: !52, inlinedAt: !56)
!64 = !DILocation(line: 12, column: 12, scope: !52, inlinedAt: !56)
!65 = !{!66, !66, i64 0}
!66 = !{!"double", !37, i64 0}
!67 = !DILocation(line: 12, column: 3, scope: !52, inlinedAt: !56)
!68 = !DILocation(line: 12, column: 10, scope: !52, inlinedAt: !56)
!69 = !DILocation(line: 13, column: 12, scope: !52, inlinedAt: !56)
!70 = !{!71, !71, i64 0}
!71 = !{!"half", !37, i64 0}
!72 = !DILocation(line: 13, column: 3, scope: !52, inlinedAt: !56)
!73 = !DILocation(line: 13, column: 10, scope: !52, inlinedAt: !56)
!74 = !DILocation(line: 14, column: 1, scope: !39)
!75 = !DILocation(line: 0, scope: !52)
!76 = !DILocation(line: 10, column: 22, scope: !52)
!77 = !DILocation(line: 10, column: 3, scope: !52)
!78 = !DILocation(line: 11, column: 12, scope: !52)
!79 = !DILocation(line: 11, column: 22, scope: !52)
!80 = !DILocation(line: 11, column: 10, scope: !52)
!81 = !DILocation(line: 12, column: 12, scope: !52)
!82 = !DILocation(line: 12, column: 3, scope: !52)
!83 = !DILocation(line: 12, column: 10, scope: !52)
!84 = !DILocation(line: 13, column: 12, scope: !52)
!85 = !DILocation(line: 13, column: 3, scope: !52)
!86 = !DILocation(line: 13, column: 10, scope: !52)
!87 = !DILocation(line: 14, column: 1, scope: !52)
!88 = distinct !DISubprogram(name: "handles", scope: !3, file: !3, line: 16, type: !89, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !99)
!89 = !DISubroutineType(cc: DW_CC_LLVM_DeviceKernel, types: !90)
!90 = !{null, !91, !93, !96, !42, !98}
!91 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !92, size: 64)
!92 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_image2d_ro_t", file: !3, flags: DIFlagFwdDecl)
!93 = !DIDerivedType(tag: DW_TAG_typedef, name: "sampler_t", file: !3, baseType: !94)
!94 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !95, size: 64)
!95 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_sampler_t", file: !3, flags: DIFlagFwdDecl)
!96 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !97, size: 64)
!97 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_image2d_array_wo_t", file: !3, flags: DIFlagFwdDecl)
!98 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !27, size: 64, dwarfAddressSpace: 3)
!99 = !{!100, !101, !102, !103, !104}
!100 = !DILocalVariable(name: "image", arg: 1, scope: !88, file: !3, line: 16, type: !91)
!101 = !DILocalVariable(name: "sampler", arg: 2, scope: !88, file: !3, line: 16, type: !93)
!102 = !DILocalVariable(name: "layers", arg: 3, scope: !88, file: !3, line: 16, type: !96)
!103 = !DILocalVariable(name: "out", arg: 4, scope: !88, file: !3, line: 17, type: !42)
!104 = !DILocalVariable(name: "tile", arg: 5, scope: !88, file: !3, line: 17, type: !98)
!105 = !{i32 1, i32 0, i32 1, i32 1, i32 3}
!106 = !{!"read_only", !"none", !"write_only", !"none", !"none"}
!107 = !{!"image2d_t", !"sampler_t", !"image2d_array_t", !"float*", !"float*"}
!108 = !{!"", !"", !"", !"", !""}
!109 = !DILocation(line: 0, scope: !88)
!110 = !DILocalVariable(name: "image", arg: 1, scope: !111, file: !3, line: 16, type: !91)
!111 = distinct !DISubprogram(name: "handles", linkageName: "__clang_ocl_kern_imp_handles", scope: !3, file: !3, line: 16, type: !89, scopeLine: 17, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !112)
!112 = !{!110, !113, !114, !115, !116, !117, !119}
!113 = !DILocalVariable(name: "sampler", arg: 2, scope: !111, file: !3, line: 16, type: !93)
!114 = !DILocalVariable(name: "layers", arg: 3, scope: !111, file: !3, line: 16, type: !96)
!115 = !DILocalVariable(name: "out", arg: 4, scope: !111, file: !3, line: 17, type: !42)
!116 = !DILocalVariable(name: "tile", arg: 5, scope: !111, file: !3, line: 17, type: !98)
!117 = !DILocalVariable(name: "nearest", scope: !111, file: !3, line: 18, type: !118)
!118 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !93)
!119 = !DILocalVariable(name: "copied", scope: !111, file: !3, line: 19, type: !120)
!120 = !DIDerivedType(tag: DW_TAG_typedef, name: "event_t", file: !3, baseType: !121)
!121 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !122, size: 64)
!122 = !DICompositeType(tag: DW_TAG_structure_type, name: "opencl_event_t", file: !3, flags: DIFlagFwdDecl)
!123 = !DILocation(line: 0, scope: !111, inlinedAt: !124)
!124 = distinct !DILocation(line: 17, column: 59, scope: !88)
!125 = !DILocation(line: 18, column: 29, scope: !111, inlinedAt: !124)
!126 = !DILocation(line: 19, column: 3, scope: !111, inlinedAt: !124)
!127 = !DILocation(line: 19, column: 20, scope: !111, inlinedAt: !124)
!128 = !DILocation(line: 19, column: 11, scope: !111, inlinedAt: !124)
!129 = !{!130, !130, i64 0}
!130 = !{!"event_t", !37, i64 0}
!131 = !DILocation(line: 20, column: 24, scope: !111, inlinedAt: !124)
!132 = !DILocation(line: 20, column: 3, scope: !111, inlinedAt: !124)
!133 = !DILocation(line: 21, column: 35, scope: !111, inlinedAt: !124)
!134 = !DILocation(line: 21, column: 76, scope: !111, inlinedAt: !124)
!135 = !DILocation(line: 21, column: 74, scope: !111, inlinedAt: !124)
!136 = !DILocation(line: 21, column: 3, scope: !111, inlinedAt: !124)
!137 = !DILocation(line: 22, column: 1, scope: !111, inlinedAt: !124)
!138 = !DILocation(line: 22, column: 1, scope: !88)
!139 = !DILocation(line: 0, scope: !111)
!140 = !DILocation(line: 18, column: 29, scope: !111)
!141 = !DILocation(line: 19, column: 3, scope: !111)
!142 = !DILocation(line: 19, column: 20, scope: !111)
!143 = !DILocation(line: 19, column: 11, scope: !111)
!144 = !DILocation(line: 20, column: 24, scope: !111)
!145 = !DILocation(line: 20, column: 3, scope: !111)
!146 = !DILocation(line: 21, column: 35, scope: !111)
!147 = !DILocation(line: 21, column: 76, scope: !111)
!148 = !DILocation(line: 21, column: 74, scope: !111)
!149 = !DILocation(line: 21, column: 3, scope: !111)
!150 = !DILocation(line: 22, column: 1, scope: !111)
!151 = !DISubprogram(name: "async_work_group_copy", linkageName: "_Z21async_work_group_copyPU3AS3fPU3AS1Kfm9ocl_event", scope: !3, file: !3, line: 19, type: !152, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!152 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !153)
!153 = !{!121, !98, !154, !156, !121}
!154 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !155, size: 64, dwarfAddressSpace: 1)
!155 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !27)
!156 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!157 = !DISubprogram(name: "wait_group_events", linkageName: "_Z17wait_group_eventsiPU3AS49ocl_event", scope: !3, file: !3, line: 20, type: !158, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!158 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !159)
!159 = !{null, !8, !160}
!160 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !121, size: 64, dwarfAddressSpace: 4)
!161 = !DISubprogram(name: "write_imagef", linkageName: "_Z12write_imagef20ocl_image2d_array_woDv4_iDv4_f", scope: !3, file: !3, line: 21, type: !162, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!162 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !163)
!163 = !{null, !96, !7, !164}
!164 = !DICompositeType(tag: DW_TAG_array_type, baseType: !27, size: 128, flags: DIFlagVector, elements: !9)
!165 = !DISubprogram(name: "read_imagef", linkageName: "_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i", scope: !3, file: !3, line: 21, type: !166, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!166 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !167)
!167 = !{!164, !91, !94, !12}
