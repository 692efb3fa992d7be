; A function that uses dynamic shared memory gets it as an argument, which a call through a pointer can't know.
; RUN: --spirv-extensions=SPV_INTEL_function_pointers | ON
; RUN: | OFF
; ON-ERROR: a pointer to @keep, which uses dynamic shared memory,
; ON-ERROR: leave out SPV_INTEL_function_pointers
; OFF: OpName {{%[0-9]+}} "dynamic_shared_memory"
; OFF: OpSwitch

@shared = external addrspace(3) global [0 x i32]

define internal spir_func void @keep(i32 %value) {
  store i32 %value, ptr addrspace(3) @shared
  ret void
}

define internal spir_func void @drop(i32 %value) {
  ret void
}

define spir_kernel void @k(i32 %value) {
  %is_zero = icmp eq i32 %value, 0
  %chosen = select i1 %is_zero, ptr @keep, ptr @drop
  call spir_func void %chosen(i32 %value)
  ret void
}
