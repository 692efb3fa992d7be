; One load, through a table of pointers into private, local, constant and global memory.
; RUN: --target-env=vulkan1.2
; expect: 00000001 00000002 00000003 00003039
@shared = internal addrspace(3) global i32 undef
@fixed = internal addrspace(1) constant i32 3

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %own = alloca i32
  %table = alloca [4 x ptr addrspace(4)]
  store i32 1, ptr %own
  store i32 2, ptr addrspace(3) @shared
  %a = addrspacecast ptr %own to ptr addrspace(4)
  %d = addrspacecast ptr addrspace(1) %in to ptr addrspace(4)
  %t0 = insertvalue [4 x ptr addrspace(4)] [ptr addrspace(4) null, ptr addrspace(4) addrspacecast (ptr addrspace(3) @shared to ptr addrspace(4)), ptr addrspace(4) addrspacecast (ptr addrspace(1) @fixed to ptr addrspace(4)), ptr addrspace(4) null], ptr addrspace(4) %a, 0
  %t1 = insertvalue [4 x ptr addrspace(4)] %t0, ptr addrspace(4) %d, 3
  store [4 x ptr addrspace(4)] %t1, ptr %table
  br label %each
each:
  %i = phi i32 [ 0, %entry ], [ %next, %each ]
  %slot = getelementptr ptr addrspace(4), ptr %table, i32 %i
  %p = load ptr addrspace(4), ptr %slot
  %x = load i32, ptr addrspace(4) %p
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %to
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %each, label %done
done:
  ret void
}
