; RUN:
; RUN: --target-env=vulkan1.3
; CHECK-ERROR: in function 'k': the required workgroup size, (8, 0, 1), has no work-items

declare i64 @_Z14get_local_sizej(i32)

define spir_kernel void @k(ptr addrspace(1) %out) !reqd_work_group_size !{i32 8, i32 0, i32 1} {
  %size = call i64 @_Z14get_local_sizej(i32 1)
  store i64 %size, ptr addrspace(1) %out
  ret void
}
