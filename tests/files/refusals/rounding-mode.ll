; RUN:
; RUN: --target-env=vulkan1.3
; CHECK-ERROR: 255 is no FPRoundingMode

define spir_kernel void @k(ptr addrspace(1) %out, double %wide) {
  %narrow = fptrunc double %wide to float, !spirv.Decorations !{!{i32 39, i32 255}}
  store float %narrow, ptr addrspace(1) %out
  ret void
}
