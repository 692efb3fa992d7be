; PoCL crashes in building this with -cl-opt-disable. Without the option, as here, it is right.
; expect: 00000005
target triple = "spirv64-unknown-unknown"

@number = internal addrspace(1) constant i32 5

define internal spir_func void @copy(ptr addrspace(1) %out) noinline {
  %address = ptrtoint ptr addrspace(1) @number to i64
  %pointer = inttoptr i64 %address to ptr addrspace(1)
  %number = load i32, ptr addrspace(1) %pointer
  store i32 %number, ptr addrspace(1) %out
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call spir_func void @copy(ptr addrspace(1) %out)
  ret void
}
