; A function whose address is taken makes an indirect call of its own type. A dispatch over all would look recursive.
; expect: 00006073
target triple = "spirv64-unknown-unknown"

@leaves = constant [2 x ptr] [ptr @increment, ptr @twice]

define internal spir_func i32 @increment(i32 %x) {
  %y = add i32 %x, 1
  ret i32 %y
}

define internal spir_func i32 @twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

define internal spir_func i32 @through_table(i32 %x) {
  %index = and i32 %x, 1
  %entry = getelementptr ptr, ptr @leaves, i32 %index
  %leaf = load ptr, ptr %entry
  %y = call spir_func i32 %leaf(i32 %x)
  %z = add i32 %y, 1
  ret i32 %z
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %slot = alloca ptr
  %x = load i32, ptr addrspace(1) %in
  %odd = trunc i32 %x to i1
  %chosen = select i1 %odd, ptr @through_table, ptr @increment
  store ptr %chosen, ptr %slot
  %callee = load ptr, ptr %slot
  %y = call spir_func i32 %callee(i32 %x)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
