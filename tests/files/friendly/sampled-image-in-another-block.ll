; OpSampledImage has to be in the block that samples.
; CHECK: OpBranchConditional
; CHECK: [[BOTH:%[0-9]+]] = OpSampledImage
; CHECK-NEXT: OpImageSampleExplicitLod {{%[0-9]+}} [[BOTH]]
declare target("spirv.SampledImage", void, 1, 0, 0, 0, 0, 0, 0) @__spirv_SampledImage(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0), target("spirv.Sampler"))
declare <4 x float> @__spirv_ImageSampleExplicitLod(target("spirv.SampledImage", void, 1, 0, 0, 0, 0, 0, 0), <2 x float>, i32, float)

define spir_kernel void @k(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %image, target("spirv.Sampler") %how, ptr addrspace(1) %out, i32 %n) {
  %both = call target("spirv.SampledImage", void, 1, 0, 0, 0, 0, 0, 0) @__spirv_SampledImage(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %image, target("spirv.Sampler") %how)
  %wanted = icmp ne i32 %n, 0
  br i1 %wanted, label %sample, label %done
sample:
  %texel = call <4 x float> @__spirv_ImageSampleExplicitLod(target("spirv.SampledImage", void, 1, 0, 0, 0, 0, 0, 0) %both, <2 x float> zeroinitializer, i32 2, float 0.0)
  store <4 x float> %texel, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
