; An object keeps the type that its uses agree on, even through a phi. One that is punned becomes words.
; RUN: --target-env=vulkan1.3
; expect: 40400000 3f80aa00
; CHECK-DAG: [[FLOAT:%[0-9]+]] = OpTypeFloat 32
; CHECK-DAG: [[WORD:%[0-9]+]] = OpTypeInt 32 0
; CHECK-DAG: OpTypeArray [[FLOAT]]
; CHECK-DAG: OpTypeArray [[WORD]]
; CHECK: OpAtomicAnd
; CHECK-NEXT: OpAtomicOr
@floats = internal addrspace(3) global [4 x float] undef, align 4
@punned = internal addrspace(3) global [2 x float] undef, align 4

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  br label %fill
fill:
  %i = phi i32 [ 0, %entry ], [ %next, %fill ]
  %p = phi ptr addrspace(3) [ @floats, %entry ], [ %p.next, %fill ]
  %x = uitofp i32 %i to float
  store float %x, ptr addrspace(3) %p
  %p.next = getelementptr float, ptr addrspace(3) %p, i32 1
  %next = add i32 %i, 1
  %more = icmp ne ptr addrspace(3) %p.next, getelementptr (float, ptr addrspace(3) @floats, i32 4)
  br i1 %more, label %fill, label %done
done:
  %last = load float, ptr addrspace(3) %p
  store float %last, ptr addrspace(1) %out
  store float 1.0, ptr addrspace(3) @punned
  store i8 -86, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @punned, i32 1)
  %bits = load i32, ptr addrspace(3) @punned
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %bits, ptr addrspace(1) %second
  ret void
}
