; Intel's driver would lose the half, so the struct is passed as bytes.
; expect: 00003039
target triple = "spirv64-unknown-unknown"

define internal spir_func void @copy(ptr addrspace(1) %out, ptr byval({ float, half }) %pair) {
  %field = getelementptr { float, half }, ptr %pair, i32 0, i32 1
  %half = load half, ptr %field
  store half %half, ptr addrspace(1) %out
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %pair = alloca { float, half }
  %field = getelementptr { float, half }, ptr %pair, i32 0, i32 1
  %half = load half, ptr addrspace(1) %in
  store half %half, ptr %field
  call spir_func void @copy(ptr addrspace(1) %out, ptr byval({ float, half }) %pair)
  ret void
}
