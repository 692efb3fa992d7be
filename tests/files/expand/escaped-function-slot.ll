; The slot's address is passed on, so the call must reckon with a function that the kernel never names.
; expect: 00000002
target triple = "spirv64-unknown-unknown"

define internal spir_func i32 @one() {
  ret i32 1
}

define internal spir_func i32 @two() {
  ret i32 2
}

define internal spir_func void @replace(ptr %slot) noinline {
  store ptr @two, ptr %slot
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %slot = alloca ptr
  store ptr @one, ptr %slot
  call spir_func void @replace(ptr %slot)
  %callee = load ptr, ptr %slot
  %number = call spir_func i32 %callee()
  store i32 %number, ptr addrspace(1) %out
  ret void
}
