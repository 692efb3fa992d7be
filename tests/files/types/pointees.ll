; A pointee found at one use reaches back through a call, memory, a select and a phi, so nothing is cast.
; CHECK: [[FLOAT:%[0-9]+]] = OpTypeFloat 32
; CHECK: [[POINTER:%[0-9]+]] = OpTypePointer CrossWorkgroup [[FLOAT]]
; CHECK-NOT: OpTypeInt 8
; CHECK: OpFunctionParameter [[POINTER]]
; CHECK-NOT: OpBitcast
@saved = internal addrspace(1) global ptr addrspace(1) null

define internal ptr addrspace(1) @same(ptr addrspace(1) %p) {
  ret ptr addrspace(1) %p
}

define spir_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %n) {
entry:
  %slot = alloca ptr addrspace(1)
  %first = icmp eq i32 %n, 0
  %chosen = select i1 %first, ptr addrspace(1) %a, ptr addrspace(1) null
  br i1 %first, label %other, label %join
other:
  br label %join
join:
  %merged = phi ptr addrspace(1) [ %chosen, %entry ], [ %b, %other ]
  store ptr addrspace(1) %merged, ptr %slot
  %loaded = load ptr addrspace(1), ptr %slot
  store ptr addrspace(1) %loaded, ptr addrspace(1) @saved
  %again = load ptr addrspace(1), ptr addrspace(1) @saved
  %returned = call ptr addrspace(1) @same(ptr addrspace(1) %again)
  store float 1.0, ptr addrspace(1) %returned
  ret void
}
