; A call that gives a sampled image, declared to give a pointer.
; CHECK-ERROR: the result of OpSampledImage is ptr addrspace(1), but must be a target("spirv.SampledImage")
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @peek(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %picture, target("spirv.Sampler") %how, ptr addrspace(1) %out) {
  %both = call spir_func ptr addrspace(1) @_Z20__spirv_SampledImage14ocl_image2d_ro11ocl_sampler(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %picture, target("spirv.Sampler") %how)
  %texel = call spir_func <4 x float> @_Z38__spirv_ImageSampleExplicitLod_Rfloat4PU3AS1vDv2_fif(ptr addrspace(1) %both, <2 x float> splat (float 0.5), i32 2, float 0.0)
  store <4 x float> %texel, ptr addrspace(1) %out
  ret void
}
declare spir_func ptr addrspace(1) @_Z20__spirv_SampledImage14ocl_image2d_ro11ocl_sampler(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), target("spirv.Sampler"))
declare spir_func <4 x float> @_Z38__spirv_ImageSampleExplicitLod_Rfloat4PU3AS1vDv2_fif(ptr addrspace(1), <2 x float>, i32, float)
