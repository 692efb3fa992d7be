; A trap ends the work-item, however deep in calls it is. An exported function keeps its signature.
; RUN:
; RUN: -O2
; expect: 00000001 00000002 0000000a 00000003
; CHECK: LinkageAttributes "checked" Export
; CHECK-NOT: OpUnreachable
target triple = "spirv64-unknown-unknown"

define internal spir_func void @panic() noinline noreturn {
  call void @llvm.trap()
  unreachable
}

define spir_func i65 @checked(i32 %index) noinline {
  %ok = icmp ult i32 %index, 64
  br i1 %ok, label %good, label %bad
bad:
  call spir_func void @panic()
  unreachable
good:
  %wide = zext i32 %index to i65
  ret i65 %wide
}

define internal spir_func void @write(ptr addrspace(1) %to, i32 %mark, i32 %index) noinline {
  store volatile i32 %mark, ptr addrspace(1) %to
  %wide = call spir_func i65 @checked(i32 %index)
  %narrow = trunc i65 %wide to i32
  %sum = add i32 %narrow, 5
  %next = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 %sum, ptr addrspace(1) %next
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %large = load i32, ptr addrspace(1) %in
  %out1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  %out3 = getelementptr i32, ptr addrspace(1) %out, i32 3
  %out5 = getelementptr i32, ptr addrspace(1) %out, i32 5
  store volatile i32 1, ptr addrspace(1) %out
  call spir_func void @write(ptr addrspace(1) %out1, i32 2, i32 5)
  call spir_func void @write(ptr addrspace(1) %out3, i32 3, i32 %large)
  store volatile i32 4, ptr addrspace(1) %out5
  ret void
}
