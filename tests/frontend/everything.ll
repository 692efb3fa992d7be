; Each form that LLVM 22 prints, whether or not SPIR-V can express it. Only the reader sees this file.
source_filename = "every \22thing\22.c"
target datalayout = "e-m:e-p:64:64-p7:160:256:256:32-pu8:64:64-pe9:64:64-i64:64-i128:128-f80:128-a:0:64-n8:16:32:64-S128-Fn32-ni:7"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"
module asm ""

%plain = type { i32, [2 x %"odd, name"] }
%"odd, name" = type <{ i8, ptr addrspace(3) }>
%0 = type {}
%1 = type <{}>
%hidden = type opaque

$group = comdat any
$"a b" = comdat largest

@0 = private unnamed_addr constant [4 x i8] c"\22\\;\00", align 1
@"a b" = weak_odr dso_local hidden local_unnamed_addr addrspace(1) externally_initialized global %plain zeroinitializer, section "x, y", partition "p", code_model "large", comdat, align 8, !note !0 #1
@tls = thread_local(initialexec) global i32 -1, comdat($group), no_sanitize_address
@tls2 = internal thread_local global i1 true, sanitize_memtag
@outside = external dllimport global %hidden
@maybe = extern_weak global %0, align 4
@shared = common global %1 zeroinitializer
@floats = global { half, bfloat, float, double, x86_fp80, fp128, ppc_fp128 } { half 0xH3C00, bfloat 0xR3F80, float 0x7FF8000020000000, double -1.5e300, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000003FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000000 }
@packed = global %"odd, name" <{ i8 undef, ptr addrspace(3) poison }>
@empty = global { [0 x i8], {}, <{}> } { [0 x i8] undef, {} zeroinitializer, <{}> poison }
@vectors = global { <2 x i33>, <3 x ptr> } zeroinitializer
@lanes = global <{ <2 x i128>, <2 x ptr>, <2 x float> }> <{ <2 x i128> splat (i128 -170141183460469231731687303715884105728), <2 x ptr> <ptr @0, ptr null>, <2 x float> splat (float 1.0) }>
@sums = global [4 x i64] [i64 add nuw nsw (i64 ptrtoint (ptr @0 to i64), i64 1), i64 sub (i64 0, i64 ptrtoaddr (ptr @0 to i64)), i64 xor (i64 ptrtoint (ptr @0 to i64), i64 3), i64 extractelement (<2 x i64> <i64 1, i64 2>, i64 ptrtoint (ptr @0 to i64))]
@inserted = global <2 x i32> insertelement (<2 x i32> zeroinitializer, i32 trunc (i64 ptrtoint (ptr @0 to i64) to i32), i64 ptrtoint (ptr @0 to i64))
@shuffled = global <4 x i32> shufflevector (<2 x i32> bitcast (i64 ptrtoint (ptr @0 to i64) to <2 x i32>), <2 x i32> poison, <4 x i32> <i32 1, i32 poison, i32 0, i32 0>)
@pointers = global [7 x ptr] [ptr getelementptr inbounds nuw inrange(-1, 2) (i8, ptr @0, i64 1), ptr addrspacecast (ptr addrspace(1) @"a b" to ptr), ptr inttoptr (i64 4 to ptr), ptr blockaddress(@jumps, %there), ptr dso_local_equivalent @nothing, ptr no_cfi @nothing, ptr ptrauth (ptr @nothing, i32 0, i64 1, ptr @0)]
@handle = global target("spirv.Event") zeroinitializer
@llvm.used = appending global [1 x ptr] [ptr @tls], section "llvm.metadata"

@twin = alias void (), ptr @nothing
@twin2 = weak protected unnamed_addr alias i32 (i32, ...), ptr @twin, partition "p"
@inner = internal alias i8, getelementptr (i8, ptr addrspace(1) @"a b", i64 4)
@moved = alias i8, addrspacecast (ptr addrspace(1) @"a b" to ptr)
@moved2 = alias i8, getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @"a b" to ptr), i64 2)

define void @nothing() {
  ret void
}

declare !note !0 extern_weak cc 177 noundef range(i32 0, 5) i32 @variadic(ptr noalias, ...) #0
declare riscv_vls_cc(128) nofpclass(nan ninf) float @exotic(float inreg) addrspace(2) align 16 gc "shadow-stack"
declare void @passes(ptr sret(%plain), ptr byval({ i8, [2 x i8] }) align 4, ptr byref(i8), ptr dereferenceable_or_null(8) captures(address, ret: provenance) initializes((0, 4), (8, 12)), i8 zeroext "key"="a, b", ptr inalloca(i8))
declare void @typed(target("spirv.Image", void, 1, 0), target("x.y", { i8 }, <2 x i8>))
declare i32 @personality(...)

define internal fastcc <2 x i32> @arithmetic(i32 %0, <2 x i32> %"v w", float %f, <2 x float> %1) unnamed_addr #0 section "s" comdat($group) align 32 prefix i32 1 prologue [1 x i8] c"\90" !note !0 {
  %add = add nuw nsw i32 %0, -1
  %3 = udiv exact i32 %add, 3
  %4 = or disjoint <2 x i32> %"v w", splat (i32 1)
  %5 = ashr exact i32 %3, 1
  %6 = fneg fast float %f
  %7 = frem nnan ninf nsz arcp contract afn <2 x float> %1, <float 1.0, float poison>
  %8 = icmp samesign ult i32 %5, 2
  %9 = fcmp reassoc true <2 x float> %7, zeroinitializer
  %10 = select nnan i1 %8, float %f, float -0.0
  %11 = trunc nuw nsw i32 %0 to i3
  %12 = zext nneg i3 %11 to i64
  %13 = uitofp nneg i64 %12 to double
  %14 = fptrunc afn double %13 to half
  %15 = inttoptr i64 %12 to ptr addrspace(1), !note !0
  %16 = ptrtoaddr ptr addrspace(1) %15 to i64
  %17 = freeze <2 x i1> %9
  %18 = extractelement <2 x i32> %4, i8 0
  %19 = insertelement <2 x i32> undef, i32 %18, i64 %16
  %20 = shufflevector <2 x i32> %19, <2 x i32> poison, <3 x i32> zeroinitializer
  %21 = shufflevector <2 x i32> %19, <2 x i32> %4, <2 x i32> poison
  %22 = insertvalue { i8, [2 x i32] } poison, i32 %0, 1, 1
  %23 = extractvalue { i8, [2 x i32] } %22, 1, !note !0
  ret <2 x i32> %21
}

define void @memory(ptr %p, <2 x i64> %offsets, i16 %count) {
"the start: here":
  %a = alloca %plain, i16 %count, align 64, addrspace(5)
  %b = alloca inalloca i8
  %c = alloca swifterror ptr
  %d = load volatile <2 x ptr>, ptr %p, !nontemporal !1
  %e = load atomic volatile i32, ptr %p syncscope("a, \22b") acquire, align 4
  store atomic float 1.0, ptr %p syncscope("singlethread") release, align 4
  store volatile { i8 } { i8 1 }, ptr %p
  fence seq_cst
  fence syncscope("agent") acq_rel, !note !0
  %f = cmpxchg weak volatile ptr %p, ptr null, ptr %p syncscope("x") acq_rel monotonic
  %g = atomicrmw volatile usub_sat ptr %p, i32 1 monotonic
  %h = atomicrmw fmaximum ptr %p, <2 x half> zeroinitializer seq_cst
  %i = getelementptr nusw nuw %plain, ptr %p, <2 x i64> %offsets, i32 1
  %j = getelementptr inbounds i8, <2 x ptr> %d, i8 1
  %k = getelementptr {}, ptr %p
  %l = va_arg ptr %p, { i8, i8 }
  ret void
}

define i32 @calls(ptr %p, ptr addrspace(2) %far, ...) {
  %1 = tail call cc 177 noundef i32 (ptr, ...) @variadic(ptr nonnull align 4 %p, double 1.0, <2 x i8> <i8 1, i8 2>) #0 [ "deopt"(i32 1), "other"() ]
  %2 = notail call nnan addrspace(2) float %far(float inreg 1.0), !note !0
  %3 = call { i8, i8 } inttoptr (i64 8 to ptr)(ptr getelementptr (i8, ptr @0, i64 1), ptr byval(i8) @0)
  %4 = call i32 asm sideeffect alignstack inteldialect "mov $0, (1) ; \22", "=r,r"(i32 1)
  call void @twin()
  call void null()
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %5 = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float %2, metadata !"round.tonearest", metadata !"fpexcept.ignore")
  %6 = call i1 @llvm.type.test(ptr %p, metadata i32 1)
  %7 = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %8 = call ptr @llvm.coro.begin(token none, ptr null)
  %9 = musttail call i32 (ptr, ptr addrspace(2), ...) @calls(ptr %p, ptr addrspace(2) %far, ...)
  ret i32 %9
}

define i65 @jumps(i65 %x, ptr %p) {
  switch i65 %x, label %there [
    i65 -1, label %1
    i65 2, label %"label"
  ], !note !0
1:
  switch i1 true, label %there []
"label":
  indirectbr ptr %p, [label %there, label %"a\0Ab"]
"a\0Ab":
  callbr void asm "", "!i"() to label %there [label %dead]
there:
  %phi = phi i65 [ 0, %0 ], [ 1, %1 ], [ ptrtoint (ptr @0 to i65), %"label" ], [ %x, %"a\0Ab" ], [ %next, %there ]
  %next = add i65 %phi, 1
  br i1 undef, label %there, label %done, !llvm.loop !5
done:
  ret i65 %next, !note !0
dead:
  unreachable
orphan:
  %none = phi nnan float
  %self = add i8 %self, 1
  br label %orphan2
orphan2:
  %array = phi [1 x i8] [ [i8 1], %orphan ]
  unreachable
}

define void @throws() personality ptr @personality {
  %1 = invoke i32 (ptr, ...) @variadic(ptr null) to label %2 unwind label %3
2:
  ret void
3:
  %4 = landingpad { ptr, i32 } cleanup catch ptr @0 filter [1 x ptr] [ptr @0]
  resume { ptr, i32 } %4
}

define void @funclets() personality ptr getelementptr (i8, ptr @personality, i64 1) {
  invoke void @nothing() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %pad = catchpad within %switch [ptr null, i32 64]
  call void @nothing() [ "funclet"(token %pad) ]
  catchret from %pad to label %done
cleanup:
  %clean = cleanuppad within none []
  cleanupret from %clean unwind to caller
done:
  ret void
}

define void @described(i32 %x, ptr %p) !dbg !13 {
  %slot = alloca i32, !DIAssignID !18
    #dbg_declare(ptr %p, !15, !DIExpression(), !16)
    #dbg_value(i32 %x, !15, !DIExpression(DW_OP_LLVM_convert, 8, DW_ATE_signed, DW_OP_stack_value), !16)
    #dbg_value(!DIArgList(i32 %x, i32 1), !15, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !16)
    #dbg_value(!{}, !15, !DIExpression(), !16)
    #dbg_value(<2 x i16> <i16 1, i16 2>, !15, !DIExpression(), !16)
    #dbg_value(i32 %later, !15, !DIExpression(), !16)
    #dbg_assign(i32 poison, !15, !DIExpression(), !18, ptr %slot, !DIExpression(), !16)
    #dbg_declare_value(ptr %p, !15, !DIExpression(), !16)
    #dbg_label(!17, !16)
  %later = add i32 %x, 1, !dbg !16
  ret void, !dbg !16
}

attributes #0 = { nounwind memory(read, argmem: readwrite) alignstack=16 uwtable(sync) vscale_range(1,2) "bare" "key"="{ \22" }
attributes #1 = { "on"="variable" }

!llvm.dbg.cu = !{!11}
!llvm.module.flags = !{!10}
!odd\20name = !{!0, !6, !20, !21, !22, !23, !24, !DIExpression()}
!none = !{}

!0 = !{!"text, with \22 and !1", i32 -1, null, ptr @0, <2 x float> splat (float 1.0), !{}, !"", %0 zeroinitializer, i1 true}
!1 = !{i32 1}
!2 = !{!3}
!3 = distinct !{!3, !4}
!4 = distinct !{!4}
!5 = distinct !{!5}
!6 = !{ptr getelementptr (i8, ptr @0, i64 1), [2 x i8] c"a\00", target("spirv.Event") zeroinitializer}
!10 = !{i32 2, !"Debug Info Version", i32 3}
!11 = distinct !DICompileUnit(language: DW_LANG_C99, file: !12, emissionKind: FullDebug, macros: !{!DIMacro(type: DW_MACINFO_define, name: "A", value: "(1")})
!12 = !DIFile(filename: "a: b.c", directory: "", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f")
!13 = distinct !DISubprogram(name: "described", file: !12, line: 1, type: !14, flags: DIFlagPrototyped | DIFlagArtificial, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !11)
!14 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !{null})
!15 = !DILocalVariable(name: "x", scope: !13, type: !19)
!16 = !DILocation(line: 2, column: 3, scope: !13, isImplicitCode: true)
!17 = !DILabel(scope: !13, name: "l", file: !12, line: 4)
!18 = distinct !DIAssignID()
!19 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!20 = !DIEnumerator(name: "big", value: -170141183460469231731687303715884105728)
!21 = !DITemplateValueParameter(name: "N", type: !19, value: i32 3)
!22 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!19, null, !"s"})
!23 = !DISubrange(count: !DIExpression(DW_OP_constu, 3), lowerBound: -1)
!24 = !DIDerivedType(tag: DW_TAG_member, baseType: null, flags: DIFlagStaticMember, extraData: float 1.0)
