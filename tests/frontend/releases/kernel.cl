// The files beside this one, for each release N, with -S for .ll and -c for .bc:
//   clang-N -target spir64 -cl-std=CL2.0 -O2 -g -fno-ident -ffile-compilation-dir=. -emit-llvm kernel.cl
// and for clang 23 also -fdenormal-fp-math=preserve-sign, which it has a new attribute for.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
constant float floats[] = {1.414f, 1e-42f, -0.0f, INFINITY, -INFINITY, __builtin_nanf(""), FLT_MAX, 0.1f};
constant double doubles[] = {1.414, 1e-320, __builtin_nans("5"), -__builtin_nan("7"), DBL_MAX};
constant half halves[] = {1.414h, 1e-7h, 65504.0h, 0.1h};

kernel void numbers(global float *out, int i) {
  __builtin_assume(i >= 0);
  out[0] = floats[i] * 0.3f;
  out[1] = doubles[i];
  out[2] = halves[i];
}

kernel void handles(read_only image2d_t image, sampler_t sampler, write_only image2d_array_t layers,
                    global float *out, local float *tile) {
  const sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;
  event_t copied = async_work_group_copy(tile, out, 4, 0);
  wait_group_events(1, &copied);
  write_imagef(layers, (int4)(0), read_imagef(image, sampler, (int2)(0)) + read_imagef(image, nearest, (int2)(1)));
}
