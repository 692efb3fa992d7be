; A matrix reaches a phi by two cases of one switch, and meets lanewise intrinsics, a freeze and a run-time index.
; With in[0] odd: m = [1 3; 2 4], and out is smax(abs(-transpose(m)), 3), then element 1 of the transpose.
; RUN:
; RUN: -O2
; expect: 00000003 00000003 00000003 00000004 00000003
target triple = "spirv64-unknown-unknown"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %word = load i32, ptr addrspace(1) %in
  %one = and i32 %word, 1
  %m = insertelement <4 x i32> <i32 poison, i32 2, i32 3, i32 4>, i32 %one, i32 0
  %t = call <4 x i32> @llvm.matrix.transpose.v4i32(<4 x i32> %m, i32 2, i32 2)
  switch i32 %one, label %other [i32 1, label %join
                                 i32 2, label %join]
other:
  br label %join
join:
  %p = phi <4 x i32> [%t, %entry], [%t, %entry], [poison, %other]
  %frozen = freeze <4 x i32> %p
  %negated = sub <4 x i32> zeroinitializer, %frozen
  %magnitude = call <4 x i32> @llvm.abs.v4i32(<4 x i32> %negated, i1 false)
  %raised = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %magnitude, <4 x i32> splat (i32 3))
  store <4 x i32> %raised, ptr addrspace(1) %out, align 4
  %element = extractelement <4 x i32> %p, i32 %one
  %last = getelementptr i32, ptr addrspace(1) %out, i64 4
  store i32 %element, ptr addrspace(1) %last
  ret void
}
