; A callee with two returns, called in a loop, and a copy by value that the callee writes to.
; CHECK-NOT: Generic
; CHECK-NOT: OpFunctionCall
; expect: 6 6 0 0 0 0 0 0 0 0 6 6 5
target triple = "nvptx64-nvidia-cuda"

define internal ptr @place(ptr %base, i32 %at) {
  %is_near = icmp ult i32 %at, 2
  %near = getelementptr i32, ptr %base, i32 %at
  br i1 %is_near, label %here, label %there
here:
  ret ptr %near
there:
  %far = getelementptr i32, ptr %near, i32 8
  ret ptr %far
}

define internal void @bump(ptr %place, ptr byval(i32) %copy) {
  %old = load i32, ptr %copy
  %new = add i32 %old, 1
  store i32 %new, ptr %copy
  %again = load i32, ptr %copy
  store i32 %again, ptr %place
  ret void
}

define ptx_kernel void @main_kernel(ptr %out, ptr %in) {
entry:
  %five = alloca i32
  store i32 5, ptr %five
  br label %loop
loop:
  %at = phi i32 [ 0, %entry ], [ %next, %loop ]
  %place = call ptr @place(ptr %out, i32 %at)
  call void @bump(ptr %place, ptr byval(i32) %five)
  %next = add i32 %at, 1
  %again = icmp ult i32 %next, 4
  br i1 %again, label %loop, label %done
done:
  %last = call ptr @place(ptr %out, i32 4)
  %untouched = load i32, ptr %five
  store i32 %untouched, ptr %last
  ret void
}
