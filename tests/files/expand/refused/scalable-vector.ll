; CHECK-ERROR: in function 'culprit': a scalable vector
target triple = "spirv64-unknown-unknown"

define spir_func void @culprit(ptr addrspace(1) %p) {
  store <vscale x 4 x i32> zeroinitializer, ptr addrspace(1) %p
  ret void
}
