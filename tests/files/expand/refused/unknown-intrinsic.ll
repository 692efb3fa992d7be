; CHECK-ERROR: in function 'culprit': the intrinsic llvm.returnaddress
target triple = "spirv64-unknown-unknown"

define spir_func ptr @culprit() {
  %address = call ptr @llvm.returnaddress(i32 0)
  ret ptr %address
}
