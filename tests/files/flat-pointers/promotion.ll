; Variables become values: through a loop, a pointer to a pointer, a copy of a struct and a change of type.
; CHECK-NOT: Generic
; CHECK-NOT: OpVariable
; expect: 0 1 3 6 3f800000 aa00
target triple = "nvptx64-nvidia-cuda"

%view = type { i8, ptr, float }

define ptx_kernel void @main_kernel(ptr %out, ptr %in) {
entry:
  %first = alloca %view
  %second = alloca %view
  %handle = alloca ptr
  %sum = alloca i32
  call void @llvm.memset.p0.i64(ptr %first, i8 0, i64 24, i1 false)
  %data = getelementptr %view, ptr %first, i32 0, i32 1
  store ptr %out, ptr %data
  %scale = getelementptr i8, ptr %first, i32 16
  store float 1.0, ptr %scale
  %padding = getelementptr i8, ptr %first, i32 1
  store i8 170, ptr %padding
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 24, i1 false)
  %cursor = getelementptr %view, ptr %second, i32 0, i32 1
  store ptr %cursor, ptr %handle
  store i32 0, ptr %sum
  br label %loop

loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %before = load i32, ptr %sum
  %after = add i32 %before, %turn
  store i32 %after, ptr %sum
  %where = load ptr, ptr %handle
  %at = load ptr, ptr %where
  store i32 %after, ptr %at
  %onward = getelementptr i32, ptr %at, i32 1
  store ptr %onward, ptr %where
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, 4
  br i1 %again, label %loop, label %done

done:
  %end = load ptr, ptr %cursor
  %copied_scale = getelementptr %view, ptr %second, i32 0, i32 2
  %bits = load i32, ptr %copied_scale
  store i32 %bits, ptr %end
  %last = getelementptr i32, ptr %end, i32 1
  call void @llvm.memcpy.p0.p0.i64(ptr %last, ptr %second, i64 4, i1 false)
  ret void
}
