; CHECK-ERROR: in function 'culprit': the type fp128
; CHECK-ERROR: use double
target triple = "spirv64-unknown-unknown"

define spir_func void @culprit(ptr addrspace(1) %p) {
  %x = load fp128, ptr addrspace(1) %p
  %y = fadd fp128 %x, %x
  store fp128 %y, ptr addrspace(1) %p
  ret void
}
