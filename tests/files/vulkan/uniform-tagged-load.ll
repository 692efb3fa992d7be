; Lavapipe crashes on the device arm of a tagged load if it can see that the address is the same for all work-items.
; RUN: --target-env=vulkan1.3
; expect: 88000000
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spirv64-unknown-unknown"

@program.data0 = internal constant [3 x { i32 }] [{ i32 } { i32 1114981285 }, { i32 } { i32 2281701376 }, { i32 } { i32 306425344 }], align 8
@program.data1 = internal constant { i8, [2 x ptr] } { i8 7, [2 x ptr] [ptr getelementptr inbounds (i8, ptr @program.data0, i64 8), ptr getelementptr inbounds (i8, ptr @program.data0, i64 4)] }, align 8
@program.data2 = internal addrspace(2) constant { i8, [2 x ptr] } { i8 7, [2 x ptr] [ptr @program.data1, ptr @program.data1] }, align 8
define internal spir_func void @program(ptr addrspace(1) %out, ptr addrspace(1) %in) noinline {
entry:
  %v3 = getelementptr i8, ptr addrspace(2) @program.data2, i32 8
  %v4 = getelementptr inbounds ptr, ptr addrspace(2) %v3, i32 0
  %v9 = load ptr, ptr addrspace(2) %v4, align 8
  %v10 = getelementptr i8, ptr %v9, i32 8
  %v11 = load i32, ptr addrspace(1) %in, align 4
  %v12 = getelementptr ptr, ptr %v10, i32 %v11
  %v17 = load ptr, ptr %v12, align 8
  %v18 = load { i32 }, ptr %v17, align 4
  %v21 = extractvalue { i32 } %v18, 0
  store i32 %v21, ptr addrspace(1) %out, align 4
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %in0 = getelementptr i32, ptr addrspace(1) %in, i64 0
  store volatile i32 u0x00000001, ptr addrspace(1) %in0, align 4
  %in1 = getelementptr i32, ptr addrspace(1) %in, i64 1
  store volatile i32 u0x00000000, ptr addrspace(1) %in1, align 4
  %in2 = getelementptr i32, ptr addrspace(1) %in, i64 2
  store volatile i32 u0x00000000, ptr addrspace(1) %in2, align 4
  %in3 = getelementptr i32, ptr addrspace(1) %in, i64 3
  store volatile i32 u0x00000000, ptr addrspace(1) %in3, align 4
  call spir_func void @program(ptr addrspace(1) %out, ptr addrspace(1) %in)
  ret void
}
