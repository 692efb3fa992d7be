; As calls, and as variables that are read whole, by lane, or in part.
; expect: 00000001 00000001 00000001 00000001 00000001
; CHECK-COUNT-1: BuiltIn GlobalSize
; CHECK-NOT: BuiltIn GlobalSize
@__spirv_BuiltInGlobalSize = external addrspace(1) constant <3 x i64>, align 32
@__spirv_BuiltInWorkDim = external addrspace(1) constant i32

declare i64 @_Z25__spirv_BuiltInGlobalSizei(i32)

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %called = call i64 @_Z25__spirv_BuiltInGlobalSizei(i32 0)
  %whole = load <3 x i64>, ptr addrspace(4) addrspacecast (ptr addrspace(1) @__spirv_BuiltInGlobalSize to ptr addrspace(4))
  %x = extractelement <3 x i64> %whole, i32 0
  %y = load i64, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @__spirv_BuiltInGlobalSize, i64 8)
  %z.p = getelementptr i64, ptr addrspace(1) @__spirv_BuiltInGlobalSize, i64 2
  %z = load i32, ptr addrspace(1) %z.p
  %dimensions = load i32, ptr addrspace(1) @__spirv_BuiltInWorkDim
  %a = trunc i64 %called to i32
  %b = trunc i64 %x to i32
  %c = trunc i64 %y to i32
  %v0 = insertvalue [5 x i32] poison, i32 %a, 0
  %v1 = insertvalue [5 x i32] %v0, i32 %b, 1
  %v2 = insertvalue [5 x i32] %v1, i32 %c, 2
  %v3 = insertvalue [5 x i32] %v2, i32 %z, 3
  %v4 = insertvalue [5 x i32] %v3, i32 %dimensions, 4
  store [5 x i32] %v4, ptr addrspace(1) %out
  ret void
}
