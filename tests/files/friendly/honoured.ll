; Decorations and suffixes that carry meaning, on constants that a pass might fold, and calls that become plain IR.
; 1 + 2^-23 - 2^-40 rounds toward zero to 1; 300 saturates to 255; 1 + 2^-11 rounds up to the half after 1.
; expect: 3f800000 000000ff 00003c01 00000009 00000003 7fffffff fffe0001 00000001
%record = type { i32, [3 x i32] }

declare void @_Z27__spirv_ocl_vstore_half_rtpfmPU3AS1Dh(float, i64, ptr addrspace(1))
declare ptr @__spirv_AccessChain(ptr, i32, i64)
declare i8 @__spirv_BitCount(i64)
declare i32 @_Z11dot_acc_satDv2_sS_i(<2 x i16>, <2 x i16>, i32)
declare i32 @_Z3dotDv2_tS_(<2 x i16>, <2 x i16>)
declare <3 x i32> @__spirv_BuiltInGlobalSize()

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %down = fptrunc double 0x3FF000001FFFF000 to float, !spirv.Decorations !{!{i32 39, i32 1}}
  store float %down, ptr addrspace(1) %out
  %most = trunc i32 300 to i8, !spirv.Decorations !{!{i32 28}}
  %p1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i8 %most, ptr addrspace(1) %p1
  call void @_Z27__spirv_ocl_vstore_half_rtpfmPU3AS1Dh(float 0x3FF0020000000000, i64 4, ptr addrspace(1) %out)
  %slot = alloca %record
  store %record { i32 6, [3 x i32] [i32 7, i32 8, i32 9] }, ptr %slot
  %last = call ptr @__spirv_AccessChain(ptr %slot, i32 1, i64 2)
  %nine = load i32, ptr %last
  %p3 = getelementptr i32, ptr addrspace(1) %out, i32 3
  store i32 %nine, ptr addrspace(1) %p3
  %three = call i8 @__spirv_BitCount(i64 u0x8000000100000001)
  %p4 = getelementptr i32, ptr addrspace(1) %out, i32 4
  store i8 %three, ptr addrspace(1) %p4
  %full = call i32 @_Z11dot_acc_satDv2_sS_i(<2 x i16> <i16 -3, i16 2>, <2 x i16> <i16 -4, i16 1>, i32 2147483640)
  %p5 = getelementptr i32, ptr addrspace(1) %out, i32 5
  store i32 %full, ptr addrspace(1) %p5
  %square = call i32 @_Z3dotDv2_tS_(<2 x i16> <i16 -1, i16 0>, <2 x i16> <i16 -1, i16 5>)
  %p6 = getelementptr i32, ptr addrspace(1) %out, i32 6
  store i32 %square, ptr addrspace(1) %p6
  %sizes = call <3 x i32> @__spirv_BuiltInGlobalSize()
  %depth = extractelement <3 x i32> %sizes, i32 2
  %p7 = getelementptr i32, ptr addrspace(1) %out, i32 7
  store i32 %depth, ptr addrspace(1) %p7
  ret void
}
