; Atomics on the types that are neither integers nor floats.
; expect: 44004000 42003c00 00000001 00000001 00003039
target triple = "spirv64-unknown-unknown"

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  store <2 x half> <half 1.0, half 3.0>, ptr addrspace(1) %out
  %old = atomicrmw fadd ptr addrspace(1) %out, <2 x half> splat (half 1.0) seq_cst, align 4
  %out1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  store <2 x half> %old, ptr addrspace(1) %out1

  %cell = getelementptr i64, ptr addrspace(1) %in, i32 4
  store atomic ptr addrspace(1) null, ptr addrspace(1) %cell release, align 8
  %null = atomicrmw xchg ptr addrspace(1) %cell, ptr addrspace(1) %out monotonic, align 8
  %pair = cmpxchg ptr addrspace(1) %cell, ptr addrspace(1) %out, ptr addrspace(1) %in acq_rel acquire, align 8
  %now = load atomic ptr addrspace(1), ptr addrspace(1) %cell acquire, align 8
  %was_null = icmp eq ptr addrspace(1) %null, null
  %swapped = extractvalue { ptr addrspace(1), i1 } %pair, 1
  %w2 = zext i1 %was_null to i32
  %w3 = zext i1 %swapped to i32
  %w4 = load i32, ptr addrspace(1) %now
  %out2 = getelementptr i32, ptr addrspace(1) %out, i32 2
  %out3 = getelementptr i32, ptr addrspace(1) %out, i32 3
  %out4 = getelementptr i32, ptr addrspace(1) %out, i32 4
  store i32 %w2, ptr addrspace(1) %out2
  store i32 %w3, ptr addrspace(1) %out3
  store i32 %w4, ptr addrspace(1) %out4
  ret void
}
