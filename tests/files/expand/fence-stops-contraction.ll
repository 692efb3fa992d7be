; Without its extension, the fence is the lack of `contract` on what it is given.
; CHECK: ContractionOff
define spir_kernel void @k(ptr addrspace(1) %out, float %a, float %b) {
  %product = fmul contract float %a, %b
  %fenced = call float @llvm.arithmetic.fence.f32(float %product)
  %sum = fadd contract float %fenced, %b
  store float %sum, ptr addrspace(1) %out
  ret void
}
