; RUN: | OLD,CHECK
; RUN: --spirv-version=1.4 | NEW,CHECK
; expect: 00000006 0000001c
; OLD: OpLoopMerge {{%[0-9]+ %[0-9]+}} Unroll
; NEW: OpLoopMerge {{%[0-9]+ %[0-9]+}} PartialCount 2
; CHECK-NEXT: OpBranchConditional
; CHECK: OpLoopMerge {{%[0-9]+ %[0-9]+}} DontUnroll

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  br label %first
first:
  %i = phi i32 [ 0, %entry ], [ %i.next, %first ]
  %a = phi i32 [ 0, %entry ], [ %a.next, %first ]
  %a.next = add i32 %a, %i
  %i.next = add i32 %i, 1
  %again = icmp ult i32 %i.next, 4
  br i1 %again, label %first, label %between, !llvm.loop !0
between:
  store i32 %a.next, ptr addrspace(1) %out
  br label %second
second:
  %j = phi i32 [ 0, %between ], [ %j.next, %body ]
  %b = phi i32 [ 0, %between ], [ %b.next, %body ]
  %more = icmp ult i32 %j, 8
  br i1 %more, label %body, label %done
body:
  %b.next = add i32 %b, %j
  %j.next = add i32 %j, 1
  br label %second, !llvm.loop !1
done:
  %p = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %b, ptr addrspace(1) %p
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.count", i32 2}}
!1 = distinct !{!1, !{!"llvm.loop.unroll.disable"}}
