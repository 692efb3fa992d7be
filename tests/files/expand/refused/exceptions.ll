; CHECK-ERROR: in function 'culprit': exception handling (`invoke`)
target triple = "spirv64-unknown-unknown"

declare void @throws()
declare i32 @personality(...)

define spir_func void @culprit() personality ptr @personality {
  invoke void @throws() to label %done unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
done:
  ret void
}
