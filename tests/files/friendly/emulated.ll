; Without their extensions, these calls are expanded.
; expect: 40000000 00003fc0 00003039 00000009
; CHECK-NOT: OpExtension
declare float @__spirv_AtomicFAddEXT(ptr addrspace(1), i32, i32, float)
declare i16 @__spirv_ConvertFToBF16INTEL(float)
declare i32 @__spirv_PredicatedLoadINTEL(ptr addrspace(1), i1, i32)

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %old = call float @__spirv_AtomicFAddEXT(ptr addrspace(1) %out, i32 1, i32 0, float 2.0)
  %bits = call i16 @__spirv_ConvertFToBF16INTEL(float 1.5)
  %p1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i16 %bits, ptr addrspace(1) %p1
  %yes = icmp ne ptr addrspace(1) %in, null
  %no = xor i1 %yes, true
  %taken = call i32 @__spirv_PredicatedLoadINTEL(ptr addrspace(1) %in, i1 %yes, i32 9)
  %skipped = call i32 @__spirv_PredicatedLoadINTEL(ptr addrspace(1) null, i1 %no, i32 9)
  %p2 = getelementptr i32, ptr addrspace(1) %out, i32 2
  store i32 %taken, ptr addrspace(1) %p2
  %p3 = getelementptr i32, ptr addrspace(1) %out, i32 3
  store i32 %skipped, ptr addrspace(1) %p3
  ret void
}
