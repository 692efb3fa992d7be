; Constant data needs an initializer even if the IR leaves its value open.
; expect: 00000001
; CHECK-COUNT-2: OpVariable %{{[0-9]+}} UniformConstant %{{[0-9]+}}
target triple = "spirv64-unknown-unknown"

@open = internal addrspace(2) constant [4 x i32] undef
@empty = internal constant [3 x [0 x float]] [[0 x float] [], [0 x float] [], [0 x float] []]
@shared = internal addrspace(1) constant i32 undef

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %a = load volatile i32, ptr addrspace(2) @open
  %b = load [0 x float], ptr @empty
  %c = load volatile i32, ptr addrspace(1) @shared
  store i32 1, ptr addrspace(1) %out
  ret void
}
