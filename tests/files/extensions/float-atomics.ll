; RUN: --spirv-extensions=SPV_EXT_shader_atomic_float_add,SPV_EXT_shader_atomic_float_min_max | ON
; RUN: | OFF
; ON-SKIP: pocl: it has no float atomics
; expect: 40400000 00000000 40000000 3fc00000

; ON-DAG: OpCapability AtomicFloat32AddEXT
; ON-DAG: OpCapability AtomicFloat32MinMaxEXT
; ON: OpAtomicFAddEXT
; ON: OpFNegate
; ON: OpAtomicFAddEXT
; ON: OpAtomicFMaxEXT
; OFF-NOT: OpExtension
; OFF-COUNT-3: OpAtomicCompareExchange

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %a = atomicrmw fadd ptr addrspace(1) %out, float 2.0 syncscope("device") monotonic
  %b = atomicrmw fsub ptr addrspace(1) %out, float 0.5 syncscope("device") monotonic
  %c = atomicrmw fmax ptr addrspace(1) %out, float 3.0 syncscope("device") monotonic
  %seen = getelementptr float, ptr addrspace(1) %out, i64 1
  %ab = insertvalue [3 x float] poison, float %a, 0
  %bb = insertvalue [3 x float] %ab, float %b, 1
  %cb = insertvalue [3 x float] %bb, float %c, 2
  store [3 x float] %cb, ptr addrspace(1) %seen
  ret void
}
