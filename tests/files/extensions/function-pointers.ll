; RUN: --spirv-extensions=SPV_INTEL_function_pointers | ON
; RUN: | OFF
; ON-SKIP: pocl: it has no function pointers
; expect: 0000303a 00006072

; ON: OpConstantFunctionPointerINTEL
; ON: OpFunctionPointerCallINTEL
; OFF-NOT: INTEL
; OFF: OpSwitch

@table = internal addrspace(1) constant [2 x ptr] [ptr @next, ptr @twice]

define internal spir_func i32 @next(ptr addrspace(1) %p) {
  %x = load i32, ptr addrspace(1) %p
  %r = add i32 %x, 1
  ret i32 %r
}

define internal spir_func i32 @twice(ptr addrspace(1) %p) {
  %x = load i32, ptr addrspace(1) %p
  %r = shl i32 %x, 1
  ret i32 %r
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = load i32, ptr addrspace(1) %in
  %odd = trunc i32 %x to i1
  %chosen = select i1 %odd, ptr @next, ptr @twice
  %a = call spir_func i32 %chosen(ptr addrspace(1) %in)
  store i32 %a, ptr addrspace(1) %out
  %index = and i32 %x, 1
  %slot = getelementptr ptr, ptr addrspace(1) @table, i32 %index
  %loaded = load ptr, ptr addrspace(1) %slot
  %b = call spir_func i32 %loaded(ptr addrspace(1) %in)
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %b, ptr addrspace(1) %second
  ret void
}
