; A small aggregate is selected and merged member by member: Intel's optimizer can crash on a whole one.
; CHECK-COUNT-5: OpPhi
; CHECK-COUNT-2: OpSelect
; expect: 05060708 01020304
target triple = "spirv64-unknown-unknown"

define internal spir_func void @rotate(ptr addrspace(1) %out, ptr addrspace(1) %in) noinline {
entry:
  %given = load <4 x i8>, ptr addrspace(1) %in
  %start = insertvalue [2 x <4 x i8>] zeroinitializer, <4 x i8> %given, 0
  %word = load i32, ptr addrspace(1) %in
  %turns = and i32 %word, 15
  br label %loop
loop:
  %left = phi i32 [ %turns, %entry ], [ %fewer, %loop ]
  %older = phi [2 x <4 x i8>] [ [<4 x i8> <i8 8, i8 7, i8 6, i8 5>, <4 x i8> <i8 4, i8 3, i8 2, i8 1>], %entry ], [ %newer, %loop ]
  %newer = phi [2 x <4 x i8>] [ %start, %entry ], [ %chosen, %loop ]
  %keep = trunc i32 %word to i1
  %chosen = select i1 %keep, [2 x <4 x i8>] %older, [2 x <4 x i8>] [<4 x i8> splat (i8 1), <4 x i8> splat (i8 2)]
  %fewer = sub i32 %left, 1
  %again = icmp ne i32 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  store [2 x <4 x i8>] %chosen, ptr addrspace(1) %out
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call spir_func void @rotate(ptr addrspace(1) %out, ptr addrspace(1) %in)
  ret void
}
