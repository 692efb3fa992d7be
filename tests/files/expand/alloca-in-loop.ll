; An alloca in a loop whose memory serves only its own turn.
; expect: 00000006
target triple = "spirv64-unknown-unknown"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 1, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %slots = alloca i33, i32 4
  %slot = getelementptr i33, ptr %slots, i32 %turn
  %wide = zext i32 %turn to i33
  store i33 %wide, ptr %slot
  %back = load i32, ptr %slot
  %sum = add i32 %total, %back
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, 4
  br i1 %again, label %loop, label %done
done:
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
