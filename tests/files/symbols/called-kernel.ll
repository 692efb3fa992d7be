; SPIR-V lets nothing call an entry point, and has no aliases.
; expect: 00003039
; CHECK-DAG: OpEntryPoint Kernel {{%[0-9]+}} "main_kernel"
; CHECK-DAG: OpEntryPoint Kernel {{%[0-9]+}} "copy"
; CHECK-DAG: LinkageAttributes "other_name" Export
@other_name = alias i32 (ptr addrspace(1)), ptr @first

define internal spir_func i32 @first(ptr addrspace(1) %p) {
  %x = load i32, ptr addrspace(1) %p
  ret i32 %x
}

define spir_kernel void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %x = call spir_func i32 @other_name(ptr addrspace(1) %from)
  store i32 %x, ptr addrspace(1) %to
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call void @copy(ptr addrspace(1) %out, ptr addrspace(1) %in)
  ret void
}
