; Variables in address spaces that can't hold them, one of them returned from a function, and a filled local one.
; expect: 00000002 00000005 00000009
@private = constant [2 x i32] [i32 1, i32 2]
@generic = addrspace(4) global i32 5
@local = internal addrspace(3) global [2 x i32] [i32 8, i32 9]

define internal ptr @table() noinline {
  ret ptr @private
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %t = call ptr @table()
  %a.p = getelementptr i32, ptr %t, i32 1
  %a = load i32, ptr %a.p
  %b = load i32, ptr addrspace(4) @generic
  %c = load i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @local, i32 1)
  %v0 = insertvalue [3 x i32] poison, i32 %a, 0
  %v1 = insertvalue [3 x i32] %v0, i32 %b, 1
  %v2 = insertvalue [3 x i32] %v1, i32 %c, 2
  store [3 x i32] %v2, ptr addrspace(1) %out
  ret void
}
