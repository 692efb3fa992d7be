; PoCL would fill an OpCompositeConstruct of this type with a store that is misaligned, and crash.
; CHECK-NOT: OpCompositeConstruct %{{[0-9]+}} %{{[0-9]+}} %{{[0-9]+$}}
; CHECK: OpCompositeInsert
; expect: 00000001 00000002 00000003 00000004
target triple = "spirv64-unknown-unknown"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %word = load i32, ptr addrspace(1) %in
  %odd = trunc i32 %word to i1
  %chosen = select i1 %odd, <{ i8, <4 x i32> }> <{ i8 0, <4 x i32> <i32 1, i32 2, i32 3, i32 4> }>, <{ i8, <4 x i32> }> zeroinitializer
  %lanes = extractvalue <{ i8, <4 x i32> }> %chosen, 1
  store <4 x i32> %lanes, ptr addrspace(1) %out
  ret void
}
