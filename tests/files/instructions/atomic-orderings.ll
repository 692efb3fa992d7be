; Scope 0 is CrossDevice, 1 Device, 2 Workgroup and 3 Subgroup. 768 is workgroup and global memory, and to that
; acquire adds 2, release 4, both 8, and sequential consistency 16.
; CHECK: OpCapability Int64Atomics
; CHECK-DAG: [[C0:%[0-9]+]] = OpConstant {{%[0-9]+}} 0{{$}}
; CHECK-DAG: [[C1:%[0-9]+]] = OpConstant {{%[0-9]+}} 1{{$}}
; CHECK-DAG: [[C2:%[0-9]+]] = OpConstant {{%[0-9]+}} 2{{$}}
; CHECK-DAG: [[C3:%[0-9]+]] = OpConstant {{%[0-9]+}} 3{{$}}
; CHECK-DAG: [[ACQUIRE:%[0-9]+]] = OpConstant {{%[0-9]+}} 770
; CHECK-DAG: [[RELEASE:%[0-9]+]] = OpConstant {{%[0-9]+}} 772
; CHECK-DAG: [[BOTH:%[0-9]+]] = OpConstant {{%[0-9]+}} 776
; CHECK-DAG: [[TOTAL:%[0-9]+]] = OpConstant {{%[0-9]+}} 784
; CHECK: OpAtomicLoad {{%[0-9]+ %[0-9]+}} [[C1]] [[ACQUIRE]]
; CHECK: OpAtomicStore {{%[0-9]+}} [[C2]] [[RELEASE]]
; CHECK: OpAtomicUMax {{%[0-9]+ %[0-9]+}} [[C3]] [[C0]]
; CHECK: OpAtomicCompareExchange {{%[0-9]+ %[0-9]+}} [[C0]] [[BOTH]] [[ACQUIRE]]
; CHECK: OpMemoryBarrier [[C0]] [[TOTAL]]

define spir_kernel void @k(ptr addrspace(1) %p) {
  %a = load atomic i64, ptr addrspace(1) %p syncscope("device") acquire, align 8
  store atomic i64 %a, ptr addrspace(1) %p syncscope("workgroup") release, align 8
  %b = atomicrmw umax ptr addrspace(1) %p, i64 %a syncscope("subgroup") monotonic
  %c = cmpxchg ptr addrspace(1) %p, i64 %a, i64 %b release acquire
  fence seq_cst
  ret void
}
