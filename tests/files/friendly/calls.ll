; Instructions by name, with suffixes, integers for booleans, pointers, and results through memory.
; expect: 000000ff 00000003 00000000 ffffffff 00000005 40400000 fffffffe 00000001 00000001 00000001
; CHECK: SaturatedConversion
; CHECK: FPRoundingMode RTP
; CHECK: OpIsNan
; CHECK: OpAtomicIAdd
; CHECK: OpExtInst {{.*}} fmax
%pair = type { i32, i32 }

declare i8 @_Z30__spirv_ConvertFToU_Ruchar_satf(float)
declare i32 @_Z28__spirv_ConvertFToS_Rint_rtpf(float)
declare <2 x i32> @_Z13__spirv_IsNanDv2_f(<2 x float>)
declare i32 @_Z18__spirv_AtomicIAddPU3AS1iiii(ptr addrspace(1), i32, i32, i32)
declare float @_Z16__spirv_ocl_fmaxff(float, float)
declare void @_Z20__spirv_UMulExtendedjj(ptr sret(%pair), i32, i32)
declare %pair @_Z17__spirv_IAddCarryjj(i32, i32)

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %byte = call i8 @_Z30__spirv_ConvertFToU_Ruchar_satf(float 300.0)
  store i8 %byte, ptr addrspace(1) %out
  %up = call i32 @_Z28__spirv_ConvertFToS_Rint_rtpf(float 2.25)
  %p1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %up, ptr addrspace(1) %p1
  %nans = call <2 x i32> @_Z13__spirv_IsNanDv2_f(<2 x float> <float 1.0, float 0x7FF8000000000000>)
  %p2 = getelementptr i32, ptr addrspace(1) %out, i32 2
  store <2 x i32> %nans, ptr addrspace(1) %p2
  %p4 = getelementptr i8, ptr addrspace(1) %out, i32 16
  %old = call i32 @_Z18__spirv_AtomicIAddPU3AS1iiii(ptr addrspace(1) %p4, i32 1, i32 0, i32 5)
  %larger = call float @_Z16__spirv_ocl_fmaxff(float 3.0, float 2.0)
  %p5 = getelementptr i32, ptr addrspace(1) %out, i32 5
  store float %larger, ptr addrspace(1) %p5
  %slot = alloca %pair
  call void @_Z20__spirv_UMulExtendedjj(ptr sret(%pair) %slot, i32 -1, i32 2)
  %product = load %pair, ptr %slot
  %p6 = getelementptr i32, ptr addrspace(1) %out, i32 6
  store %pair %product, ptr addrspace(1) %p6
  %sum = call %pair @_Z17__spirv_IAddCarryjj(i32 -1, i32 2)
  %p8 = getelementptr i32, ptr addrspace(1) %out, i32 8
  store %pair %sum, ptr addrspace(1) %p8
  ret void
}
