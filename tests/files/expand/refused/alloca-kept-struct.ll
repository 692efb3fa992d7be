; Each iteration gets an alloca of its own, and a later one reads an earlier one's.
; CHECK-ERROR: an alloca in a loop whose address may outlive its iteration
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %first = alloca i32
  store i32 100, ptr %first
  %f = insertvalue { ptr, i32 } zeroinitializer, ptr %first, 0
  br label %turn
turn:
  %i = phi i32 [ 0, %entry ], [ %j, %turn ]
  %span = phi { ptr, i32 } [ %f, %entry ], [ %next, %turn ]
  %cell = alloca i32
  %j = add i32 %i, 1
  store i32 %j, ptr %cell
  %prev = extractvalue { ptr, i32 } %span, 0
  %v = load i32, ptr %prev
  %next = insertvalue { ptr, i32 } %span, ptr %cell, 0
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %v, ptr addrspace(1) %o
  %more = icmp ult i32 %j, 3
  br i1 %more, label %turn, label %done
done:
  ret void
}
