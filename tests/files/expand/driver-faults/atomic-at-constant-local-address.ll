; CHECK-SKIP: pocl: it crashes on an atomic access to a constant address in local memory, outside the kernel
; expect: 00000005
target triple = "spirv64-unknown-unknown"

@cell = internal addrspace(3) global i64 undef, align 8

define internal spir_func void @access(ptr addrspace(1) %out) noinline {
  store i64 5, ptr addrspace(3) @cell
  %number = load atomic i64, ptr addrspace(3) @cell acquire, align 8
  store i64 %number, ptr addrspace(1) %out
  fence syncscope("device") release
  store atomic i64 6, ptr addrspace(3) @cell syncscope("device") unordered, align 8
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call spir_func void @access(ptr addrspace(1) %out)
  ret void
}
