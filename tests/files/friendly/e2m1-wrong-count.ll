; Four values go in, and the result has room for eight halves.
; CHECK-ERROR: can't convert i16 to <4 x float>: they must hold equally many values

declare <4 x float> @_Z36__builtin_spirv_ConvertE2M1ToFP16EXTs(i16)

define spir_kernel void @k(ptr addrspace(1) %out, i16 %packed) {
  %floats = call <4 x float> @_Z36__builtin_spirv_ConvertE2M1ToFP16EXTs(i16 %packed)
  store <4 x float> %floats, ptr addrspace(1) %out
  ret void
}
