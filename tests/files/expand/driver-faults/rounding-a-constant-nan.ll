; expect: 00000001
; CHECK-SKIP: pocl: its `ceil` converts to an integer on the way, which its optimizer folds to poison
target triple = "spirv64-unknown-unknown"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %rounded = call double @llvm.ceil(double 0x7FF8000000000000)
  %is_nan = fcmp uno double %rounded, %rounded
  %word = zext i1 %is_nan to i32
  store i32 %word, ptr addrspace(1) %out
  ret void
}
