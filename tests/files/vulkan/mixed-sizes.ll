; RUN: --target-env=vulkan1.2 | OLD
; RUN: --target-env=vulkan1.2 --entry fixed | ONE
; RUN: --target-env=vulkan1.3 | NEW
; OLD-ERROR: compile them apart with --entry
; ONE: LocalSize 8 1 1
; NEW: LocalSize 8 1 1
; NEW: LocalSizeId

define spir_kernel void @fixed() !reqd_work_group_size !{i32 8, i32 1, i32 1} {
  ret void
}

define spir_kernel void @free() {
  ret void
}
