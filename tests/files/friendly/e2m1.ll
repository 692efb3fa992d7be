; Ties go to the even code, what is too large becomes 6, and the sign survives.
; expect: f7644220 3c003c00 46004400
declare i32 @_Z36__builtin_spirv_ConvertFP16ToE2M1EXTDv8_Dh(<8 x half>)
declare <4 x half> @_Z36__builtin_spirv_ConvertE2M1ToFP16EXTs(i16)

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %packed = call i32 @_Z36__builtin_spirv_ConvertFP16ToE2M1EXTDv8_Dh(<8 x half> <half 0.25, half 0.75, half 1.25, half 1.75, half 2.5, half 3.5, half 100.0, half -5.5>)
  store i32 %packed, ptr addrspace(1) %out
  %halves = call <4 x half> @_Z36__builtin_spirv_ConvertE2M1ToFP16EXTs(i16 u0x7622)
  %next = getelementptr i32, ptr addrspace(1) %out, i32 1
  store <4 x half> %halves, ptr addrspace(1) %next, align 4
  ret void
}
