; From SPIR-V 1.4 an entry point lists every variable that it reaches, and before that only inputs.
; RUN: | OLD
; RUN: --spirv-version=1.4 | NEW
; OLD: OpEntryPoint Kernel {{%[0-9]+}} "k" {{%[0-9]+$}}
; NEW: OpEntryPoint Kernel {{%[0-9]+}} "k" {{%[0-9]+ %[0-9]+ %[0-9]+$}}
@unused = addrspace(1) global i64 0
@target = addrspace(1) global i64 0
@pointer = addrspace(1) global ptr addrspace(1) @target

declare i64 @_Z13get_global_idj(i32)

define internal void @helper() {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %p = load ptr addrspace(1), ptr addrspace(1) @pointer
  store i64 %id, ptr addrspace(1) %p
  ret void
}

define spir_kernel void @k() {
  call void @helper()
  ret void
}
